package io.jmpi.btl.memory;

import io.jmpi.sys.NativeMemory;

/** A {@code boolean[]}, which FFM will not view as a segment, as one byte for each element. */
public final class BooleanArrayMemory implements Memory {
    private final boolean[] array;

    public BooleanArrayMemory(boolean[] array) {
        this.array = array;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // the same memory, not the same values
    public boolean equals(Object other) {
        return other instanceof BooleanArrayMemory that && array == that.array;
    }

    @Override
    public int hashCode() {
        return System.identityHashCode(array);
    }

    @Override
    public Lifetime lifetime() {
        return Lifetime.STABLE;
    }

    @Override
    public void copyTo(long offset, long address, long length) {
        for (int i = 0; i < length; i++) {
            NativeMemory.putByte(address + i, (byte) (array[(int) offset + i] ? 1 : 0));
        }
    }

    @Override
    public void copyFrom(long address, long offset, long length) {
        for (int i = 0; i < length; i++) {
            array[(int) offset + i] = NativeMemory.getByte(address + i) != 0;
        }
    }
}
