package io.jmpi.runtime.op;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.HalfFloats;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;

/** Converts through {@link StagingArrays} arrays. A template for {@link KernelSpecializer}. */
final class ArrayConverter implements Converter {
    private static final ElementType HALF =
            KernelSpec.of(MethodHandles.lookup()).element();

    @Override
    public long widen(MemorySegment halves, long halvesOffset, MemorySegment floats, long floatsOffset, long count) {
        short[] narrow = (short[]) StagingArrays.arrays(HALF)[0];
        float[] wide = (float[]) StagingArrays.arrays(ElementType.FLOAT32)[0];
        for (long done = 0; done < count; done += StagingArrays.LENGTH) {
            int length = (int) Math.min(StagingArrays.LENGTH, count - done);
            StagingArrays.load(halves, JAVA_SHORT_UNALIGNED, halvesOffset + done * Short.BYTES, narrow, length);
            for (int i = 0; i < length; i++) {
                wide[i] = HalfFloats.widen(HALF, narrow[i]);
            }
            StagingArrays.store(wide, floats, JAVA_FLOAT_UNALIGNED, floatsOffset + done * Float.BYTES, length);
        }
        return count;
    }

    @Override
    public long narrow(MemorySegment floats, long floatsOffset, MemorySegment halves, long halvesOffset, long count) {
        short[] narrow = (short[]) StagingArrays.arrays(HALF)[0];
        float[] wide = (float[]) StagingArrays.arrays(ElementType.FLOAT32)[0];
        for (long done = 0; done < count; done += StagingArrays.LENGTH) {
            int length = (int) Math.min(StagingArrays.LENGTH, count - done);
            StagingArrays.load(floats, JAVA_FLOAT_UNALIGNED, floatsOffset + done * Float.BYTES, wide, length);
            for (int i = 0; i < length; i++) {
                narrow[i] = HalfFloats.narrow(HALF, wide[i]);
            }
            StagingArrays.store(narrow, halves, JAVA_SHORT_UNALIGNED, halvesOffset + done * Short.BYTES, length);
        }
        return count;
    }
}
