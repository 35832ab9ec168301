package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;

/** Test data and the results that MPI defines for it, worked out without the code under test. */
final class Reference {
    private static final double[] SPECIAL = {
        Double.NaN,
        Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY,
        0.0,
        -0.0,
        Float.MAX_VALUE,
        Float.MIN_VALUE,
        Double.MAX_VALUE,
        Double.MIN_VALUE
    };

    private Reference() {}

    /** Random elements, half of them zeros and extremes. */
    static byte[] data(ElementType element, int count, Random random) {
        ByteBuffer data = wrap(new byte[count * element.bytes()]);
        long sign = 1L << (Byte.SIZE * element.bytes() - 1);
        long[] extremes = {0, 0, 0, 1, -1, sign, sign - 1};
        for (int i = 0; i < count; i++) {
            boolean special = random.nextBoolean();
            if (element.isFloatingPoint()) {
                putReal(element, data, special ? SPECIAL[random.nextInt(SPECIAL.length)] : random.nextGaussian());
            } else {
                putInteger(element, data, special ? extremes[random.nextInt(extremes.length)] : random.nextLong());
            }
        }
        return data.array();
    }

    static byte[] combine(ReduceOp operator, ElementType element, byte[] left, byte[] right) {
        ByteBuffer a = wrap(left);
        ByteBuffer b = wrap(right);
        ByteBuffer out = wrap(new byte[left.length]);
        while (out.hasRemaining()) {
            if (element.isFloatingPoint()) {
                // A double has enough digits that rounding twice gives a float's own sum and product.
                putReal(element, out, apply(operator, getReal(element, a), getReal(element, b)));
            } else {
                putInteger(element, out, apply(operator, getInteger(element, a), getInteger(element, b)));
            }
        }
        return out.array();
    }

    /** Gives every NaN the same bits, since their payload is unspecified. */
    static byte[] canonical(ElementType element, byte[] values) {
        if (!element.isFloatingPoint()) {
            return values;
        }
        ByteBuffer in = wrap(values);
        ByteBuffer out = wrap(new byte[values.length]);
        while (in.hasRemaining()) {
            double value = getReal(element, in);
            putReal(element, out, Double.isNaN(value) ? Double.NaN : value);
        }
        return out.array();
    }

    private static double apply(ReduceOp operator, double a, double b) {
        return switch (operator) {
            case SUM -> a + b;
            case PROD -> a * b;
            case MIN -> Math.min(a, b);
            case MAX -> Math.max(a, b);
            default -> throw new AssertionError(operator);
        };
    }

    private static long apply(ReduceOp operator, BigInteger a, BigInteger b) {
        return switch (operator) {
            case SUM -> a.add(b).longValue();
            case PROD -> a.multiply(b).longValue();
            case MIN -> a.min(b).longValue();
            case MAX -> a.max(b).longValue();
            case LAND -> a.signum() != 0 && b.signum() != 0 ? 1 : 0;
            case LOR -> a.signum() != 0 || b.signum() != 0 ? 1 : 0;
            case LXOR -> (a.signum() != 0) != (b.signum() != 0) ? 1 : 0;
            case BAND -> a.and(b).longValue();
            case BOR -> a.or(b).longValue();
            case BXOR -> a.xor(b).longValue();
            case REPLACE, NO_OP -> throw new AssertionError(operator);
        };
    }

    private static double getReal(ElementType element, ByteBuffer in) {
        return element == ElementType.FLOAT32 ? in.getFloat() : in.getDouble();
    }

    private static void putReal(ElementType element, ByteBuffer out, double value) {
        if (element == ElementType.FLOAT32) {
            out.putFloat((float) value);
        } else {
            out.putDouble(value);
        }
    }

    private static BigInteger getInteger(ElementType element, ByteBuffer in) {
        BigInteger value = BigInteger.valueOf(
                switch (element.bytes()) {
                    case 1 -> in.get();
                    case 2 -> in.getShort();
                    case 4 -> in.getInt();
                    default -> in.getLong();
                });
        return element.name().startsWith("UINT") ? value.mod(BigInteger.TWO.pow(Byte.SIZE * element.bytes())) : value;
    }

    private static void putInteger(ElementType element, ByteBuffer out, long value) {
        switch (element.bytes()) {
            case 1 -> out.put((byte) value);
            case 2 -> out.putShort((short) value);
            case 4 -> out.putInt((int) value);
            default -> out.putLong(value);
        }
    }

    private static ByteBuffer wrap(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }
}
