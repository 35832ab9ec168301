package io.jmpi.runtime.op;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** Combines one element at a time, for short messages and for what a vector loop leaves over. */
public final class Scalars {
    private Scalars() {}

    static void combine(
            ReduceOp operator,
            ElementType element,
            MemorySegment left,
            long leftOffset,
            MemorySegment right,
            long rightOffset,
            MemorySegment out,
            long outOffset) {
        if (element == ElementType.FLOAT32) {
            float a = left.get(JAVA_FLOAT_UNALIGNED, leftOffset);
            float b = right.get(JAVA_FLOAT_UNALIGNED, rightOffset);
            out.set(JAVA_INT_UNALIGNED, outOffset, Float.floatToIntBits(operator.apply(a, b)));
        } else if (element == ElementType.FLOAT64) {
            double a = left.get(JAVA_DOUBLE_UNALIGNED, leftOffset);
            double b = right.get(JAVA_DOUBLE_UNALIGNED, rightOffset);
            setFloating(element, out, outOffset, operator.apply(a, b));
        } else {
            long flip = operator.signFlip(element);
            long a = getInteger(element, left, leftOffset) ^ flip;
            long b = getInteger(element, right, rightOffset) ^ flip;
            setInteger(element, out, outOffset, operator.apply(a, b) ^ flip);
        }
    }

    /** Combines two elements, each given as its sign-extended bits. Only the low bits of an integer result count. */
    public static long combine(Reduction reduction, ElementType element, long a, long b) {
        ReduceOp operator = Objects.requireNonNull(reduction.operator);
        if (element == ElementType.FLOAT64) {
            return Double.doubleToLongBits(operator.apply(Double.longBitsToDouble(a), Double.longBitsToDouble(b)));
        } else if (element == ElementType.FLOAT32) {
            return Float.floatToIntBits(operator.apply(Float.intBitsToFloat((int) a), Float.intBitsToFloat((int) b)));
        }
        long flip = operator.signFlip(element);
        return operator.apply(a ^ flip, b ^ flip) ^ flip;
    }

    /** Divides a float or a double that is given as its bits. */
    public static long divide(ElementType element, long bits, int divisor) {
        return element == ElementType.FLOAT64
                ? Double.doubleToLongBits(Double.longBitsToDouble(bits) / divisor)
                : Float.floatToIntBits(Float.intBitsToFloat((int) bits) / divisor);
    }

    static double getFloating(ElementType element, MemorySegment memory, long offset) {
        return element == ElementType.FLOAT32
                ? memory.get(JAVA_FLOAT_UNALIGNED, offset)
                : memory.get(JAVA_DOUBLE_UNALIGNED, offset);
    }

    /** Every NaN is stored as Java's own. */
    static void setFloating(ElementType element, MemorySegment memory, long offset, double value) {
        if (element == ElementType.FLOAT32) {
            memory.set(JAVA_INT_UNALIGNED, offset, Float.floatToIntBits((float) value));
        } else {
            memory.set(JAVA_LONG_UNALIGNED, offset, Double.doubleToLongBits(value));
        }
    }

    static long getInteger(ElementType element, MemorySegment memory, long offset) {
        return switch (element.bytes()) {
            case Byte.BYTES -> memory.get(JAVA_BYTE, offset);
            case Short.BYTES -> memory.get(JAVA_SHORT_UNALIGNED, offset);
            case Integer.BYTES -> memory.get(JAVA_INT_UNALIGNED, offset);
            default -> memory.get(JAVA_LONG_UNALIGNED, offset);
        };
    }

    private static void setInteger(ElementType element, MemorySegment memory, long offset, long value) {
        switch (element.bytes()) {
            case Byte.BYTES -> memory.set(JAVA_BYTE, offset, (byte) value);
            case Short.BYTES -> memory.set(JAVA_SHORT_UNALIGNED, offset, (short) value);
            case Integer.BYTES -> memory.set(JAVA_INT_UNALIGNED, offset, (int) value);
            default -> memory.set(JAVA_LONG_UNALIGNED, offset, value);
        }
    }
}
