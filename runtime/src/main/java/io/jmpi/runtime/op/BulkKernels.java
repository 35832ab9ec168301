package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import java.util.ArrayList;
import java.util.List;

/** The templates of the kernels for each operator and type. Short reductions never load this class. */
final class BulkKernels {
    private static final int OPERATORS = ReduceOp.values().length;

    /** By element and operator. */
    private static final List<KernelSpecializer<Combiner>> COMBINERS = combiners();

    /** The Vector API has no FLOAT16 conversion, but C2 finds the instruction in an array loop. */
    private static final KernelSpecializer<Converter> FLOAT16 =
            new KernelSpecializer<>(Converter.class, ArrayConverter.class, null, null, ElementType.FLOAT16);

    private static final KernelSpecializer<Converter> BFLOAT16 = new KernelSpecializer<>(
            Converter.class, ArrayConverter.class, VectorConverter.class, null, ElementType.BFLOAT16);

    private BulkKernels() {}

    @SuppressWarnings("EnumOrdinal")
    static KernelSpecializer<Combiner> combiner(ReduceOp operator, ElementType element) {
        return COMBINERS.get(element.ordinal() * OPERATORS + operator.ordinal());
    }

    static KernelSpecializer<Converter> converter(ElementType half) {
        return half == ElementType.FLOAT16 ? FLOAT16 : BFLOAT16;
    }

    private static List<KernelSpecializer<Combiner>> combiners() {
        List<KernelSpecializer<Combiner>> all = new ArrayList<>();
        for (ElementType element : ElementType.values()) {
            for (ReduceOp operator : ReduceOp.values()) {
                all.add(new KernelSpecializer<>(
                        Combiner.class, ArrayCombiner.class, VectorCombiner.class, operator, element));
            }
        }
        return all;
    }
}
