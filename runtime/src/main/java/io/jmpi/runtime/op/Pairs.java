package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.runtime.datatype.Primitive;
import java.lang.foreign.MemorySegment;

/** The reductions that look at both parts of a pair. Arguments are as for {@link Kernels#combine}. */
public final class Pairs {
    private Pairs() {}

    /** Whether {@link #update} takes this operator. On a value with an index, MIN and MAX mean MINLOC and MAXLOC. */
    public static boolean accepts(ReduceOp operator, Primitive type) {
        return switch (operator) {
            case SUM, PROD -> type.form == Primitive.Form.COMPLEX;
            case MIN, MAX -> type.form == Primitive.Form.LOCATED;
            default -> operator == ReduceOp.REPLACE || operator == ReduceOp.NO_OP;
        };
    }

    /**
     * Combines each operand into its element, and leaves the padding of the elements as it is. Both segments are
     * native and of one length, and the operands are overwritten.
     */
    public static void update(ReduceOp operator, Primitive type, MemorySegment elements, MemorySegment operands) {
        long count = elements.byteSize() / type.bytes;
        switch (operator) {
            case SUM -> {
                // This runs under the rank's lock, where no bulk kernel may be loaded.
                for (long at = 0; at < elements.byteSize(); at += type.partBytes) {
                    Scalars.combine(operator, type.first, elements, at, operands, at, operands, at);
                }
            }
            case PROD -> multiply(type, elements, 0, operands, 0, operands, 0, count);
            case MIN, MAX -> locate(operator, type, elements, 0, operands, 0, operands, 0, count);
            default -> {}
        }
        for (long at = 0; operator != ReduceOp.NO_OP && at < elements.byteSize(); at += type.bytes) {
            MemorySegment.copy(operands, at, elements, at, type.first.bytes());
            MemorySegment.copy(operands, at + type.partBytes, elements, at + type.partBytes, type.second.bytes());
        }
    }

    /** Keeps the pair whose value {@code operator} picks, and of two with equal values the one with the lower index. */
    static void locate(
            ReduceOp operator,
            Primitive type,
            MemorySegment left,
            long leftOffset,
            MemorySegment right,
            long rightOffset,
            MemorySegment out,
            long outOffset,
            long count) {
        for (long at = 0; at < count * type.bytes; at += type.bytes) {
            long a = leftOffset + at;
            long b = rightOffset + at;
            int order = compare(operator, type.first, left, a, right, b);
            if (order == 0) {
                order = compare(ReduceOp.MIN, type.second, left, a + type.partBytes, right, b + type.partBytes);
            }
            // The winner's padding and NaN payload are copied too, so a tie must not depend on the operands' order.
            for (int word = 0; order == 0 && word < type.bytes; word += Long.BYTES) {
                order = compare(ReduceOp.MIN, ElementType.INT64, left, a + word, right, b + word);
            }
            MemorySegment.copy(order <= 0 ? left : right, order <= 0 ? a : b, out, outOffset + at, type.bytes);
        }
    }

    /** Multiplies complex numbers by the textbook formula, in double precision. */
    static void multiply(
            Primitive type,
            MemorySegment left,
            long leftOffset,
            MemorySegment right,
            long rightOffset,
            MemorySegment out,
            long outOffset,
            long count) {
        ElementType part = type.first;
        for (long at = 0; at < count * type.bytes; at += type.bytes) {
            double a = Scalars.getFloating(part, left, leftOffset + at);
            double b = Scalars.getFloating(part, left, leftOffset + at + type.partBytes);
            double c = Scalars.getFloating(part, right, rightOffset + at);
            double d = Scalars.getFloating(part, right, rightOffset + at + type.partBytes);
            Scalars.setFloating(part, out, outOffset + at, a * c - b * d);
            Scalars.setFloating(part, out, outOffset + at + type.partBytes, a * d + b * c);
        }
    }

    /** Negative if MIN or MAX picks the left number, with NaN winning as it does in {@link Math#min}. */
    private static int compare(
            ReduceOp operator, ElementType element, MemorySegment left, long a, MemorySegment right, long b) {
        int order;
        if (element.isFloatingPoint()) {
            double x = Scalars.getFloating(element, left, a);
            double y = Scalars.getFloating(element, right, b);
            if (Double.isNaN(x) || Double.isNaN(y)) {
                return Boolean.compare(Double.isNaN(y), Double.isNaN(x));
            }
            // Double.compare would put -0.0 below 0.0, but equal values are a tie, which the index decides.
            order = x == y ? 0 : Double.compare(x, y);
        } else {
            order = Long.compare(Scalars.getInteger(element, left, a), Scalars.getInteger(element, right, b));
        }
        return operator == ReduceOp.MIN ? order : -order;
    }
}
