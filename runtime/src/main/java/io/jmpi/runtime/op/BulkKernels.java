package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import jdk.incubator.vector.VectorShape;

/** Chooses between the Vector API and array loops, once. Short reductions never load this class. */
final class BulkKernels {
    private static final String VECTOR_MODULE = "jdk.incubator.vector";
    private static final Optional<String> WHY_NO_VECTORS = whyNoVectors();

    static final BulkKernels BEST = new BulkKernels(WHY_NO_VECTORS.isEmpty());

    private final Map<ElementType, Map<ReduceOp, KernelSpecializer<Combiner>>> combiners =
            new EnumMap<>(ElementType.class);
    private final Map<ElementType, KernelSpecializer<Converter>> converters = new EnumMap<>(ElementType.class);

    static {
        if (WHY_NO_VECTORS.isPresent()) {
            System.getLogger(BulkKernels.class.getName()).log(System.Logger.Level.DEBUG, "Reducing with " + describe());
        }
    }

    BulkKernels(boolean vectors) {
        Class<? extends Combiner> combiner = vectors ? VectorCombiner.class : ArrayCombiner.class;
        for (ElementType element : ElementType.values()) {
            if (element.isHalf()) {
                // The Vector API has no FLOAT16 conversion, but C2 finds the instruction in an array loop.
                Class<? extends Converter> converter =
                        vectors && element == ElementType.BFLOAT16 ? VectorConverter.class : ArrayConverter.class;
                converters.put(element, new KernelSpecializer<>(converter, Converter.class, null, element));
            } else {
                Map<ReduceOp, KernelSpecializer<Combiner>> byOperator = new EnumMap<>(ReduceOp.class);
                for (ReduceOp operator : ReduceOp.values()) {
                    byOperator.put(operator, new KernelSpecializer<>(combiner, Combiner.class, operator, element));
                }
                combiners.put(element, byOperator);
            }
        }
    }

    KernelSpecializer<Combiner> combiner(ReduceOp operator, ElementType element) {
        return Objects.requireNonNull(
                Objects.requireNonNull(combiners.get(element)).get(operator));
    }

    KernelSpecializer<Converter> converter(ElementType half) {
        return Objects.requireNonNull(converters.get(half));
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
