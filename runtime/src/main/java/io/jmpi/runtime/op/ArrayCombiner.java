package io.jmpi.runtime.op;

import io.jmpi.accelerator.ReduceOp;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;

/**
 * Combines through {@link StagingArrays}. A template for {@link KernelSpecializer}.
 */
final class ArrayCombiner implements Combiner {
    private static final KernelSpec SPEC = KernelSpec.of(MethodHandles.lookup());
    private static final ReduceOp OPERATOR = SPEC.requireOperator();
    private static final ValueLayout LAYOUT = SPEC.element().layout();
    private static final long FLIP = OPERATOR.signFlip(SPEC.element());

    @Override
    public long combine(
            MemorySegment left,
            long leftOffset,
            MemorySegment right,
            long rightOffset,
            MemorySegment out,
            long outOffset,
            long count) {
        Object[] arrays = StagingArrays.arrays(SPEC.element());
        Object a = arrays[0];
        Object b = arrays[1];
        for (long done = 0; done < count; done += StagingArrays.LENGTH) {
            int length = (int) Math.min(StagingArrays.LENGTH, count - done);
            long at = done * LAYOUT.byteSize();
            StagingArrays.load(left, LAYOUT, leftOffset + at, a, length);
            StagingArrays.load(right, LAYOUT, rightOffset + at, b, length);
            switch (SPEC.element()) {
                case INT8, UINT8, BOOLEAN -> accumulate((byte[]) a, (byte[]) b, length);
                case INT16, UINT16, FLOAT16, BFLOAT16 -> accumulate((short[]) a, (short[]) b, length);
                case INT32, UINT32 -> accumulate((int[]) a, (int[]) b, length);
                case INT64, UINT64 -> accumulate((long[]) a, (long[]) b, length);
                case FLOAT32 -> accumulate((float[]) a, (float[]) b, length);
                case FLOAT64 -> accumulate((double[]) a, (double[]) b, length);
            }
            StagingArrays.store(a, out, LAYOUT, outOffset + at, length);
            if (SPEC.element().isFloatingPoint()) {
                NaNs.unify(SPEC.element(), out, outOffset + at, length);
            }
        }
        return count;
    }

    private static void accumulate(byte[] a, byte[] b, int length) {
        for (int i = 0; i < length; i++) {
            a[i] = (byte) apply(a[i], b[i]);
        }
    }

    private static void accumulate(short[] a, short[] b, int length) {
        for (int i = 0; i < length; i++) {
            a[i] = (short) apply(a[i], b[i]);
        }
    }

    private static void accumulate(int[] a, int[] b, int length) {
        for (int i = 0; i < length; i++) {
            a[i] = apply(a[i], b[i]);
        }
    }

    private static void accumulate(long[] a, long[] b, int length) {
        for (int i = 0; i < length; i++) {
            a[i] = OPERATOR.apply(a[i] ^ FLIP, b[i] ^ FLIP) ^ FLIP;
        }
    }

    private static void accumulate(float[] a, float[] b, int length) {
        for (int i = 0; i < length; i++) {
            a[i] = OPERATOR.apply(a[i], b[i]);
        }
    }

    private static void accumulate(double[] a, double[] b, int length) {
        for (int i = 0; i < length; i++) {
            a[i] = OPERATOR.apply(a[i], b[i]);
        }
    }

    private static int apply(int a, int b) {
        return OPERATOR.apply(a ^ (int) FLIP, b ^ (int) FLIP) ^ (int) FLIP;
    }
}
