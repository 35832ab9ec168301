package io.jmpi.runtime.op;

import static java.util.Objects.requireNonNull;

import io.jmpi.accelerator.ElementType;
import io.jmpi.btl.memory.ArrayMemory;
import io.jmpi.btl.memory.Memory;
import io.jmpi.sys.DontInline;
import io.jmpi.sys.NativeView;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A short array in which the commonest reductions are computed: SUM, AVG, MIN and MAX of floats, doubles, ints and
 * longs. Its loops are plain ones over arrays. They are quick in the first compiler's code already, and C2 turns them
 * into SIMD, which more than pays for the copies through the first-level cache. The Vector API needs no copies, but
 * makes an object of every vector until C2 has compiled it, and it saves a long allReduce only a quarter of its time.
 * Not thread-safe.
 */
@SuppressWarnings("EnumOrdinal")
public final class Accumulator {
    /** Three such arrays fit any first-level cache. */
    public static final int BYTES = 8 << 10;

    /** The search for NaNs first adds up this many parts of the array. */
    private static final int PARTS = 8;

    private static final int FLOAT_PART = BYTES / Float.BYTES / PARTS;
    private static final int DOUBLE_PART = BYTES / Double.BYTES / PARTS;

    /** Up to this many elements, it is quicker to rewrite each than to search the array. */
    private static final int FEW = 64;

    private static final float[] FLOAT_ZEROS = new float[FLOAT_PART];
    private static final double[] DOUBLE_ZEROS = new double[DOUBLE_PART];

    private final @Nullable ArrayMemory[] arrays = new ArrayMemory[ElementType.values().length];
    private final float[] floatProbe = new float[FLOAT_PART];
    private final double[] doubleProbe = new double[DOUBLE_PART];

    /** The array in use, which is that of the type that was loaded last. */
    private ArrayMemory own = new ArrayMemory(FLOAT_ZEROS, 2);

    public static boolean supports(Reduction reduction, ElementType element) {
        return (element == ElementType.FLOAT32
                        || element == ElementType.FLOAT64
                        || element == ElementType.INT32
                        || element == ElementType.INT64)
                && (reduction == Reduction.SUM
                        || reduction == Reduction.AVG
                        || reduction == Reduction.MIN
                        || reduction == Reduction.MAX);
    }

    /** Replaces the contents. The offset must be a multiple of an element's size. */
    public void load(ElementType type, NativeView from, int at, int count) {
        use(type);
        from.get(at, own.array, 0, count);
    }

    /** Replaces the contents, from any offset in memory that has a segment. */
    public void load(ElementType type, Memory from, long offset, int count) {
        use(type);
        if (from instanceof ArrayMemory other && isLikeOwn(other, offset)) {
            System.arraycopy(other.array, (int) (offset >>> own.shift), own.array, 0, count);
        } else {
            MemorySegment.copy(requireNonNull(from.segment()), offset, own.segment(), 0, (long) count << own.shift);
            from.checkFaults(BYTES);
        }
    }

    public void store(NativeView to, int at, int count) {
        to.put(at, own.array, 0, count);
    }

    public void store(Memory to, long offset, int count) {
        if (to instanceof ArrayMemory other && isLikeOwn(other, offset)) {
            System.arraycopy(own.array, 0, other.array, (int) (offset >>> own.shift), count);
        } else {
            MemorySegment.copy(own.segment(), 0, requireNonNull(to.segment()), offset, (long) count << own.shift);
            to.checkFaults(BYTES);
        }
    }

    /** Combines the elements of another accumulator into this one's. */
    @DontInline
    public void add(Reduction reduction, Accumulator other, int count) {
        Object operand = other.own.array;
        if (own.array instanceof float[] floats) {
            add(reduction, floats, (float[]) operand, count);
        } else if (own.array instanceof double[] doubles) {
            add(reduction, doubles, (double[]) operand, count);
        } else if (own.array instanceof int[] ints) {
            add(reduction, ints, (int[]) operand, count);
        } else {
            add(reduction, (long[]) own.array, (long[]) operand, count);
        }
    }

    /** Turns the combination of that many ranks' elements into the result, in which every NaN is Java's own. */
    @DontInline
    public void finish(Reduction reduction, int count, int ranks) {
        if (own.array instanceof float[] floats) {
            if (reduction == Reduction.AVG) {
                Averages.divide(floats, count, ranks);
            }
            if (count <= FEW || mayHoldNaN(floats, floatProbe)) {
                unifyNaNs(floats, count);
            }
        } else if (own.array instanceof double[] doubles) {
            if (reduction == Reduction.AVG) {
                Averages.divide(doubles, count, ranks);
            }
            if (count <= FEW || mayHoldNaN(doubles, doubleProbe)) {
                unifyNaNs(doubles, count);
            }
        }
    }

    private void use(ElementType type) {
        ArrayMemory known = arrays[type.ordinal()];
        if (known == null) {
            Object array = Array.newInstance(type.layout().carrier(), BYTES / type.bytes());
            known = new ArrayMemory(array, Integer.numberOfTrailingZeros(type.bytes()));
            arrays[type.ordinal()] = known;
        }
        own = known;
    }

    private boolean isLikeOwn(ArrayMemory other, long offset) {
        return other.array.getClass() == own.array.getClass() && other.isAligned(offset);
    }

    private static void add(Reduction reduction, float[] a, float[] b, int count) {
        if (reduction == Reduction.MIN) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else if (reduction == Reduction.MAX) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        } else {
            for (int i = 0; i < count; i++) {
                a[i] += b[i];
            }
        }
    }

    private static void add(Reduction reduction, double[] a, double[] b, int count) {
        if (reduction == Reduction.MIN) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else if (reduction == Reduction.MAX) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        } else {
            for (int i = 0; i < count; i++) {
                a[i] += b[i];
            }
        }
    }

    private static void add(Reduction reduction, int[] a, int[] b, int count) {
        if (reduction == Reduction.MIN) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else if (reduction == Reduction.MAX) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        } else {
            for (int i = 0; i < count; i++) {
                a[i] += b[i];
            }
        }
    }

    private static void add(Reduction reduction, long[] a, long[] b, int count) {
        if (reduction == Reduction.MIN) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.min(a[i], b[i]);
            }
        } else if (reduction == Reduction.MAX) {
            for (int i = 0; i < count; i++) {
                a[i] = Math.max(a[i], b[i]);
            }
        } else {
            for (int i = 0; i < count; i++) {
                a[i] += b[i];
            }
        }
    }

    /**
     * C2 vectorises no search for a NaN. But a sum with a NaN in it is one too, x - x is 0 for every finite x, and
     * arrays are compared with SIMD. An infinity, or a NaN left over from an earlier use, only gives a false alarm.
     */
    @SuppressWarnings("IdentityBinaryExpression")
    private static boolean mayHoldNaN(float[] values, float[] probe) {
        for (int i = 0; i < FLOAT_PART; i++) {
            float low = values[i] + values[i + FLOAT_PART] + values[i + 2 * FLOAT_PART] + values[i + 3 * FLOAT_PART];
            float high = values[i + 4 * FLOAT_PART]
                    + values[i + 5 * FLOAT_PART]
                    + values[i + 6 * FLOAT_PART]
                    + values[i + 7 * FLOAT_PART];
            probe[i] = (low + high) - (low + high);
        }
        return !Arrays.equals(probe, FLOAT_ZEROS);
    }

    private static void unifyNaNs(float[] values, int count) {
        for (int i = 0; i < count; i++) {
            values[i] = Float.intBitsToFloat(Float.floatToIntBits(values[i]));
        }
    }

    @SuppressWarnings("IdentityBinaryExpression")
    private static boolean mayHoldNaN(double[] values, double[] probe) {
        for (int i = 0; i < DOUBLE_PART; i++) {
            double low =
                    values[i] + values[i + DOUBLE_PART] + values[i + 2 * DOUBLE_PART] + values[i + 3 * DOUBLE_PART];
            double high = values[i + 4 * DOUBLE_PART]
                    + values[i + 5 * DOUBLE_PART]
                    + values[i + 6 * DOUBLE_PART]
                    + values[i + 7 * DOUBLE_PART];
            probe[i] = (low + high) - (low + high);
        }
        return !Arrays.equals(probe, DOUBLE_ZEROS);
    }

    private static void unifyNaNs(double[] values, int count) {
        for (int i = 0; i < count; i++) {
            values[i] = Double.longBitsToDouble(Double.doubleToLongBits(values[i]));
        }
    }
}
