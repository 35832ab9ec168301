package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.btl.memory.ArrayMemory;
import io.jmpi.sys.NativeView;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A short array in which the commonest reductions are computed: SUM, AVG, MIN and MAX of floats, doubles, ints and
 * longs. Its loops are plain ones over arrays. They are quick in the first compiler's code already, and C2 turns them
 * into SIMD, which more than pays for the copies through the first-level cache. The Vector API needs no copies, but
 * makes an object of every vector until C2 has compiled it. Not thread-safe.
 */
@SuppressWarnings("EnumOrdinal")
public final class Accumulator {
    /** Three such arrays fit any first-level cache. */
    public static final int BYTES = 8 << 10;

    private static final float[] FLOAT_ZEROS = new float[BYTES / Float.BYTES];
    private static final double[] DOUBLE_ZEROS = new double[BYTES / Double.BYTES];

    private final @Nullable ArrayMemory[] arrays = new ArrayMemory[ElementType.values().length];
    private final @Nullable Object[] probes = new Object[arrays.length];
    private ElementType element = ElementType.FLOAT32;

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
        element = type;
        memory().copyFrom(from, at, 0, count * type.bytes());
    }

    /** Replaces the contents, from any offset. */
    public void load(ElementType type, MemorySegment from, long offset, int count) {
        element = type;
        MemorySegment.copy(from, offset, memory().segment(), 0, (long) count * type.bytes());
    }

    public void store(NativeView to, int at, int count) {
        memory().copyTo(0, to, at, count * element.bytes());
    }

    public void store(MemorySegment to, long offset, int count) {
        MemorySegment.copy(memory().segment(), 0, to, offset, (long) count * element.bytes());
    }

    /** Combines the elements of another accumulator into this one's. */
    public void add(Reduction reduction, Accumulator other, int count) {
        Object own = memory().array;
        Object operand = other.memory().array;
        if (own instanceof float[] floats) {
            add(reduction, floats, (float[]) operand, count);
        } else if (own instanceof double[] doubles) {
            add(reduction, doubles, (double[]) operand, count);
        } else if (own instanceof int[] ints) {
            add(reduction, ints, (int[]) operand, count);
        } else {
            add(reduction, (long[]) own, (long[]) operand, count);
        }
    }

    /** Turns the combination of that many ranks' elements into the result, in which every NaN is Java's own. */
    public void finish(Reduction reduction, int count, int ranks) {
        Object own = memory().array;
        if (own instanceof float[] floats) {
            if (reduction == Reduction.AVG) {
                Averages.divide(floats, count, ranks);
            }
            unifyNaNs(floats, (float[]) probe(), count);
        } else if (own instanceof double[] doubles) {
            if (reduction == Reduction.AVG) {
                Averages.divide(doubles, count, ranks);
            }
            unifyNaNs(doubles, (double[]) probe(), count);
        }
    }

    private ArrayMemory memory() {
        ArrayMemory known = arrays[element.ordinal()];
        if (known == null) {
            known = new ArrayMemory(newArray(), Integer.numberOfTrailingZeros(element.bytes()));
            arrays[element.ordinal()] = known;
        }
        return known;
    }

    private Object probe() {
        Object known = probes[element.ordinal()];
        if (known == null) {
            known = newArray();
            probes[element.ordinal()] = known;
        }
        return known;
    }

    private Object newArray() {
        return Array.newInstance(element.layout().carrier(), BYTES / element.bytes());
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

    /** C2 vectorises no search for a NaN. But x - x is 0 for every finite x, and arrays are compared with SIMD. */
    @SuppressWarnings("IdentityBinaryExpression")
    private static void unifyNaNs(float[] values, float[] probe, int count) {
        for (int i = 0; i < count; i++) {
            probe[i] = values[i] - values[i];
        }
        if (!Arrays.equals(probe, 0, count, FLOAT_ZEROS, 0, count)) {
            for (int i = 0; i < count; i++) {
                values[i] = Float.intBitsToFloat(Float.floatToIntBits(values[i]));
            }
        }
    }

    @SuppressWarnings("IdentityBinaryExpression")
    private static void unifyNaNs(double[] values, double[] probe, int count) {
        for (int i = 0; i < count; i++) {
            probe[i] = values[i] - values[i];
        }
        if (!Arrays.equals(probe, 0, count, DOUBLE_ZEROS, 0, count)) {
            for (int i = 0; i < count; i++) {
                values[i] = Double.longBitsToDouble(Double.doubleToLongBits(values[i]));
            }
        }
    }
}
