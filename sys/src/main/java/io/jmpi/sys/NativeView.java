package io.jmpi.sys;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/**
 * A range of native memory that lies on the path of short messages, such as a ring. The owner keeps it mapped. Offsets
 * are in bytes, and each must be a multiple of the size of what is accessed there. Thread-safe.
 *
 * <p>It goes through NIO's buffers, where {@link NativeMemory} goes through FFM's handles. Once compiled, the two are
 * equally fast. But each use of a handle inlines some thirty methods, so a program that relies on handles spends its
 * first seconds in the interpreter and the compilers.
 */
public final class NativeView {
    public final long address;

    private final ByteBuffer bytes;
    private final ShortBuffer shorts;
    private final CharBuffer chars;
    private final IntBuffer ints;
    private final LongBuffer longs;
    private final FloatBuffer floats;
    private final DoubleBuffer doubles;

    /** The address must be a multiple of 8. */
    public NativeView(long address, int length) {
        this.address = address;
        bytes = NativeMemory.view(address, length).asByteBuffer().order(ByteOrder.nativeOrder());
        shorts = bytes.asShortBuffer();
        chars = bytes.asCharBuffer();
        ints = bytes.asIntBuffer();
        longs = bytes.asLongBuffer();
        floats = bytes.asFloatBuffer();
        doubles = bytes.asDoubleBuffer();
    }

    public byte getByte(int at) {
        return bytes.get(at);
    }

    public void putByte(int at, byte value) {
        bytes.put(at, value);
    }

    public long getLong(int at) {
        return longs.get(at >>> 3);
    }

    public void putLong(int at, long value) {
        longs.put(at >>> 3, value);
    }

    public long getLongAcquire(int at) {
        long value = longs.get(at >>> 3);
        VarHandle.acquireFence();
        return value;
    }

    public void putLongRelease(int at, long value) {
        VarHandle.releaseFence();
        longs.put(at >>> 3, value);
    }

    /** Copies {@code count} elements into an array of any numeric type, from its element {@code index} on. */
    public void get(int at, Object array, int index, int count) {
        // A switch on patterns would take milliseconds to link.
        if (array instanceof double[] values) {
            doubles.get(at >>> 3, values, index, count);
        } else if (array instanceof float[] values) {
            floats.get(at >>> 2, values, index, count);
        } else if (array instanceof int[] values) {
            ints.get(at >>> 2, values, index, count);
        } else if (array instanceof long[] values) {
            longs.get(at >>> 3, values, index, count);
        } else if (array instanceof byte[] values) {
            bytes.get(at, values, index, count);
        } else if (array instanceof short[] values) {
            shorts.get(at >>> 1, values, index, count);
        } else {
            chars.get(at >>> 1, (char[]) array, index, count);
        }
    }

    /** The reverse of {@link #get}. */
    public void put(int at, Object array, int index, int count) {
        if (array instanceof double[] values) {
            doubles.put(at >>> 3, values, index, count);
        } else if (array instanceof float[] values) {
            floats.put(at >>> 2, values, index, count);
        } else if (array instanceof int[] values) {
            ints.put(at >>> 2, values, index, count);
        } else if (array instanceof long[] values) {
            longs.put(at >>> 3, values, index, count);
        } else if (array instanceof byte[] values) {
            bytes.put(at, values, index, count);
        } else if (array instanceof short[] values) {
            shorts.put(at >>> 1, values, index, count);
        } else {
            chars.put(at >>> 1, (char[]) array, index, count);
        }
    }
}
