package io.jmpi.runtime.op;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.HalfFloats;
import io.jmpi.sys.DontInline;
import java.lang.foreign.MemorySegment;

/**
 * Replaces every NaN by Java's own. They are looked for as integers, because C2 vectorises no such loop over floats.
 */
final class NaNs {
    private static final long DOUBLE_INFINITY = Double.doubleToLongBits(Double.POSITIVE_INFINITY);

    private NaNs() {}

    /** For up to {@link StagingArrays#LENGTH} floats or doubles. */
    @DontInline
    static void unify(ElementType element, MemorySegment numbers, long offset, int count) {
        boolean found = element == ElementType.FLOAT32
                ? amongFloats(numbers, offset, count)
                : amongDoubles(numbers, offset, count);
        for (long at = offset; found && at < offset + (long) count * element.bytes(); at += element.bytes()) {
            Scalars.setFloating(element, numbers, at, Scalars.getFloating(element, numbers, at));
        }
    }

    private static boolean amongFloats(MemorySegment numbers, long offset, int count) {
        int[] bits = (int[]) StagingArrays.arrays(ElementType.INT32)[0];
        StagingArrays.load(numbers, JAVA_INT_UNALIGNED, offset, bits, count);
        int belowInfinity = 0;
        for (int i = 0; i < count; i++) {
            belowInfinity |= HalfFloats.INFINITY - (bits[i] & Integer.MAX_VALUE);
        }
        return belowInfinity < 0;
    }

    private static boolean amongDoubles(MemorySegment numbers, long offset, int count) {
        long[] bits = (long[]) StagingArrays.arrays(ElementType.INT64)[0];
        StagingArrays.load(numbers, JAVA_LONG_UNALIGNED, offset, bits, count);
        long belowInfinity = 0;
        for (int i = 0; i < count; i++) {
            belowInfinity |= DOUBLE_INFINITY - (bits[i] & Long.MAX_VALUE);
        }
        return belowInfinity < 0;
    }
}
