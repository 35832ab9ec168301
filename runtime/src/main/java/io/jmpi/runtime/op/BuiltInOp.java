package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.runtime.datatype.Primitive;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** A predefined reduction on a type that it accepts. Each gives the same bits with its operands swapped. */
public record BuiltInOp(Reduction reduction, Primitive type) implements TypedOp {
    @Override
    public long elementBytes() {
        return type.bytes;
    }

    @Override
    public long workingBytes() {
        return type.first.isHalf() ? Float.BYTES : type.bytes;
    }

    /** As {@link Kernels#combine}, in the working type, except that either operand may be the native one. */
    public void combine(
            MemorySegment left,
            long leftOffset,
            MemorySegment right,
            long rightOffset,
            MemorySegment out,
            long outOffset,
            long count) {
        ReduceOp operator = Objects.requireNonNull(reduction.operator);
        if (type.form == Primitive.Form.LOCATED) {
            Pairs.locate(operator, type, left, leftOffset, right, rightOffset, out, outOffset, count);
        } else if (type.form == Primitive.Form.COMPLEX && operator == ReduceOp.PROD) {
            Pairs.multiply(type, left, leftOffset, right, rightOffset, out, outOffset, count);
        } else if (right.isNative()) {
            Kernels.combine(operator, number(), left, leftOffset, right, rightOffset, out, outOffset, numbersIn(count));
        } else {
            Kernels.combine(operator, number(), right, rightOffset, left, leftOffset, out, outOffset, numbersIn(count));
        }
    }

    /** Loads the kernel that {@link #combine} needs for segments of these classes, so that it need not do so. */
    public void load(MemorySegment left, MemorySegment right, MemorySegment out, long count) {
        ReduceOp operator = Objects.requireNonNull(reduction.operator);
        if (type.form == Primitive.Form.SCALAR || (type.form == Primitive.Form.COMPLEX && operator != ReduceOp.PROD)) {
            Kernels.load(operator, number(), right.isNative() ? left : right, out, numbersIn(count));
        }
    }

    /** Turns the combination of that many ranks' elements into the result, in place and still in the working type. */
    public void finish(MemorySegment values, long offset, long count, int ranks) {
        if (reduction == Reduction.AVG) {
            Averages.divide(number(), values, offset, numbersIn(count), ranks);
        }
    }

    private ElementType number() {
        return type.first.isHalf() ? ElementType.FLOAT32 : type.first;
    }

    private long numbersIn(long count) {
        return type.form == Primitive.Form.COMPLEX ? 2 * count : count;
    }
}
