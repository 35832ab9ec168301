package io.jmpi.accelerator;

/**
 * What a {@link ReductionKernel} computes. The three types are the same, except that 16-bit floats of one kind and
 * {@link ElementType#FLOAT32} may be mixed at will. Those are always combined as floats.
 *
 * @param first the type of the first operand
 * @param others the type of all further operands
 */
public record ReductionSpec(ReduceOp op, ElementType first, ElementType others, ElementType result) {
    /** For operands and a result of one type. */
    public static ReductionSpec of(ReduceOp op, ElementType type) {
        return new ReductionSpec(op, type, type, type);
    }

    /** For a single operand, which is only widened or narrowed. */
    public static ReductionSpec conversion(ElementType from, ElementType to) {
        return new ReductionSpec(ReduceOp.SUM, from, from, to);
    }
}
