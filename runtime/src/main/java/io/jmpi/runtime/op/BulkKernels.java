package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import jdk.incubator.vector.VectorShape;

/** Chooses between the Vector API and array loops, once. Short reductions never load this class. */
final class BulkKernels {
    private static final String VECTOR_MODULE = "jdk.incubator.vector";
    private static final Optional<String> WHY_NO_VECTORS = whyNoVectors();
    private static final int OPERATORS = ReduceOp.values().length;

    static final BulkKernels BEST = new BulkKernels(WHY_NO_VECTORS.isEmpty());

    /** By element and operator. */
    private final List<KernelSpecializer<Combiner>> combiners = new ArrayList<>();

    private final KernelSpecializer<Converter> float16;
    private final KernelSpecializer<Converter> bfloat16;

    static {
        if (WHY_NO_VECTORS.isPresent()) {
            System.getLogger(BulkKernels.class.getName()).log(System.Logger.Level.DEBUG, "Reducing with " + describe());
        }
    }

    BulkKernels(boolean vectors) {
        Class<? extends Combiner> combiner = vectors ? VectorCombiner.class : ArrayCombiner.class;
        for (ElementType element : ElementType.values()) {
            for (ReduceOp operator : ReduceOp.values()) {
                combiners.add(new KernelSpecializer<>(combiner, Combiner.class, operator, element));
            }
        }
        // The Vector API has no FLOAT16 conversion, but C2 finds the instruction in an array loop.
        float16 = new KernelSpecializer<>(ArrayConverter.class, Converter.class, null, ElementType.FLOAT16);
        bfloat16 = new KernelSpecializer<>(
                vectors ? VectorConverter.class : ArrayConverter.class, Converter.class, null, ElementType.BFLOAT16);
    }

    @SuppressWarnings("EnumOrdinal")
    KernelSpecializer<Combiner> combiner(ReduceOp operator, ElementType element) {
        return combiners.get(element.ordinal() * OPERATORS + operator.ordinal());
    }

    KernelSpecializer<Converter> converter(ElementType half) {
        return half == ElementType.FLOAT16 ? float16 : bfloat16;
    }

    static String describe() {
        return WHY_NO_VECTORS.isPresent()
                ? "array loops (" + WHY_NO_VECTORS.get() + ")"
                : "Vector API, " + vectorBits() + " bits";
    }

    private static Optional<String> whyNoVectors() {
        Optional<Module> module = ModuleLayer.boot().findModule(VECTOR_MODULE);
        if (module.isEmpty() || !BulkKernels.class.getModule().canRead(module.get())) {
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
