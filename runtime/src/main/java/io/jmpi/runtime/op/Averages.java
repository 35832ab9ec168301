package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import java.lang.foreign.MemorySegment;

/** Divides sums in place, through {@link StagingArrays} arrays. */
final class Averages {
    private Averages() {}

    static void divide(ElementType element, MemorySegment sums, long offset, long count, int ranks) {
        Object array = StagingArrays.arrays(element)[0];
        for (long done = 0; done < count; done += StagingArrays.LENGTH) {
            int length = (int) Math.min(StagingArrays.LENGTH, count - done);
            long at = offset + done * element.bytes();
            StagingArrays.load(sums, element.layout(), at, array, length);
            if (array instanceof float[] floats) {
                divide(floats, length, ranks);
            } else {
                divide((double[]) array, length, ranks);
            }
            StagingArrays.store(array, sums, element.layout(), at, length);
        }
    }

    static void divide(float[] sums, int length, float ranks) {
        for (int i = 0; i < length; i++) {
            sums[i] /= ranks;
        }
    }

    static void divide(double[] sums, int length, double ranks) {
        for (int i = 0; i < length; i++) {
            sums[i] /= ranks;
        }
    }
}
