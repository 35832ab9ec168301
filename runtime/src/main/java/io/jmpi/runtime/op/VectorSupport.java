package io.jmpi.runtime.op;

import java.util.Optional;
import jdk.incubator.vector.VectorShape;

/** Finds out, once, whether this JVM can run the Vector API quickly. That takes some 50 ms. */
final class VectorSupport {
    private static final String VECTOR_MODULE = "jdk.incubator.vector";
    private static final Optional<String> WHY_NO_VECTORS = whyNoVectors();

    static {
        if (WHY_NO_VECTORS.isPresent()) {
            System.getLogger(VectorSupport.class.getName())
                    .log(System.Logger.Level.DEBUG, "Reducing with " + describe());
        }
    }

    private VectorSupport() {}

    static boolean isPresent() {
        return WHY_NO_VECTORS.isEmpty();
    }

    static String describe() {
        return WHY_NO_VECTORS.isPresent()
                ? "array loops (" + WHY_NO_VECTORS.get() + ")"
                : "Vector API, " + vectorBits() + " bits";
    }

    private static Optional<String> whyNoVectors() {
        Optional<Module> module = ModuleLayer.boot().findModule(VECTOR_MODULE);
        if (module.isEmpty() || !VectorSupport.class.getModule().canRead(module.get())) {
            return Optional.of("for the faster Vector API, start java with --add-modules=" + VECTOR_MODULE);
        }
        // Only C2 turns the Vector API into instructions. Elsewhere each vector is an object on the heap.
        if (!Compilers.hasC2()) {
            return Optional.of(
                    "the faster Vector API needs C2: remove -Xint, -XX:TieredStopAtLevel or -XX:CompilationMode");
        }
        return vectorBits() < 128 ? Optional.of("this processor has no 128-bit vectors") : Optional.empty();
    }

    private static int vectorBits() {
        return VectorShape.preferredShape().vectorBitSize();
    }
}
