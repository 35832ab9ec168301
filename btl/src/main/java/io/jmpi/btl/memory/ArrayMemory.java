package io.jmpi.btl.memory;

import io.jmpi.sys.Memcpy;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NativeView;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A whole Java array of a numeric type. A short message never needs the array's segment. */
public final class ArrayMemory implements Memory {
    public final Object array;

    /** The base-2 logarithm of an element's size. */
    public final int shift;

    /** Made on first use. A segment is immutable, so threads may race on this. */
    private @Nullable MemorySegment segment;

    public ArrayMemory(Object array, int shift) {
        this.array = array;
        this.shift = shift;
    }

    @Override
    public Lifetime lifetime() {
        return Lifetime.STABLE;
    }

    @Override
    public boolean isOnDevice() {
        return false;
    }

    @Override
    public boolean suitsMemcpy(long length) {
        return length >= Memcpy.MIN_LENGTH && Memcpy.paysForArray(length);
    }

    @Override
    public MemorySegment segment() {
        MemorySegment known = segment;
        if (known == null) {
            known = segmentOf(array);
            segment = known;
        }
        return known;
    }

    @Override
    public void copyTo(long offset, long to, long length) {
        if (suitsMemcpy(length)) {
            Memcpy.copy(segment(), offset, to, length);
        } else {
            NativeMemory.copy(segment(), offset, to, length);
        }
    }

    @Override
    public void copyFrom(long from, long offset, long length) {
        if (suitsMemcpy(length)) {
            Memcpy.copy(from, segment(), offset, length);
        } else {
            NativeMemory.copy(from, segment(), offset, length);
        }
    }

    @Override
    public void copyTo(long offset, NativeView to, int at, int length) {
        if (length < Memcpy.MIN_LENGTH && isAligned(offset | at | length)) {
            to.put(at, array, (int) (offset >>> shift), length >>> shift);
        } else {
            copyTo(offset, to.address + at, length);
        }
    }

    @Override
    public void copyFrom(NativeView from, int at, long offset, int length) {
        if (length < Memcpy.MIN_LENGTH && isAligned(offset | at | length)) {
            from.get(at, array, (int) (offset >>> shift), length >>> shift);
        } else {
            copyFrom(from.address + at, offset, length);
        }
    }

    /** Copies whole elements out with the JVM's copy, however many they are. Returns false for parts of elements. */
    public boolean tryPut(long offset, NativeView to, int at, int length) {
        boolean whole = isAligned(offset | at | length);
        if (whole) {
            to.put(at, array, (int) (offset >>> shift), length >>> shift);
        }
        return whole;
    }

    /** The reverse of {@link #tryPut}. */
    public boolean tryGet(NativeView from, int at, long offset, int length) {
        boolean whole = isAligned(offset | at | length);
        if (whole) {
            from.get(at, array, (int) (offset >>> shift), length >>> shift);
        }
        return whole;
    }

    /** Whether that many bytes are a whole number of elements. */
    public boolean isAligned(long bytes) {
        return (bytes & ((1 << shift) - 1)) == 0;
    }

    /** The segment of an array of any numeric type. */
    @SuppressWarnings("IfChainToSwitch") // A switch on patterns takes milliseconds to link.
    private static MemorySegment segmentOf(Object array) {
        if (array instanceof double[] values) {
            return MemorySegment.ofArray(values);
        } else if (array instanceof float[] values) {
            return MemorySegment.ofArray(values);
        } else if (array instanceof int[] values) {
            return MemorySegment.ofArray(values);
        } else if (array instanceof long[] values) {
            return MemorySegment.ofArray(values);
        } else if (array instanceof byte[] values) {
            return MemorySegment.ofArray(values);
        } else if (array instanceof short[] values) {
            return MemorySegment.ofArray(values);
        }
        return MemorySegment.ofArray((char[]) array);
    }
}
