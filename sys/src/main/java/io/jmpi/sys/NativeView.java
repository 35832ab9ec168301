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
@SuppressWarnings("IfChainToSwitch") // A switch on patterns takes milliseconds to link.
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

    @DontInline
    public long getLong(int at) {
        return longs.get(at >>> 3);
    }

    @DontInline
    public void putLong(int at, long value) {
        longs.put(at >>> 3, value);
    }

    /** Writes three words in a row. */
    @DontInline
    public void putLongs(int at, long first, long second, long third) {
        longs.put(at >>> 3, first).put((at >>> 3) + 1, second).put((at >>> 3) + 2, third);
    }

    /** Whether three words in a row have these values. */
    @DontInline
    public boolean holds(int at, long first, long second, long third) {
        return longs.get(at >>> 3) == first
                && longs.get((at >>> 3) + 1) == second
                && longs.get((at >>> 3) + 2) == third;
    }

    public long getLongAcquire(int at) {
        long value = getLong(at);
        VarHandle.acquireFence();
        return value;
    }

    public void putLongRelease(int at, long value) {
        VarHandle.releaseFence();
        putLong(at, value);
    }

    /** Copies within the view, between ranges that do not overlap. These offsets need not be aligned. */
    public void copy(int from, int to, int length) {
        if (length == Long.BYTES && ((from | to) & (Long.BYTES - 1)) == 0) {
            putLong(to, getLong(from));
        } else if (length > 0) {
            bytes.put(to, bytes, from, length);
        }
    }

    /** Reads an element of 1, 2, 4 or 8 bytes, and extends its sign. */
    @DontInline
    public long getBits(int at, int width) {
        if (width == Long.BYTES) {
            return longs.get(at >>> 3);
        }
        return width == Integer.BYTES ? ints.get(at >>> 2) : width == 1 ? bytes.get(at) : shorts.get(at >>> 1);
    }

    /** Writes the low bits as an element of 1, 2, 4 or 8 bytes. */
    @DontInline
    public void putBits(int at, int width, long bits) {
        if (width == Long.BYTES) {
            longs.put(at >>> 3, bits);
        } else if (width == Integer.BYTES) {
            ints.put(at >>> 2, (int) bits);
        } else if (width == 1) {
            bytes.put(at, (byte) bits);
        } else {
            shorts.put(at >>> 1, (short) bits);
        }
    }

    /**
     * Copies {@code count} elements into an array of any numeric type, from its element {@code index} on. A single
     * number is read as such, since a bulk copy calls into the JVM until C2 has compiled it.
     */
    @DontInline
    public void get(int at, Object array, int index, int count) {
        if (array instanceof double[] values) {
            if (count == 1) {
                values[index] = doubles.get(at >>> 3);
            } else {
                doubles.get(at >>> 3, values, index, count);
            }
        } else if (array instanceof float[] values) {
            if (count == 1) {
                values[index] = floats.get(at >>> 2);
            } else {
                floats.get(at >>> 2, values, index, count);
            }
        } else if (array instanceof int[] values) {
            if (count == 1) {
                values[index] = ints.get(at >>> 2);
            } else {
                ints.get(at >>> 2, values, index, count);
            }
        } else if (array instanceof long[] values) {
            if (count == 1) {
                values[index] = longs.get(at >>> 3);
            } else {
                longs.get(at >>> 3, values, index, count);
            }
        } else if (array instanceof byte[] values) {
            if (count == 1) {
                values[index] = bytes.get(at);
            } else {
                bytes.get(at, values, index, count);
            }
        } else if (array instanceof short[] values) {
            if (count == 1) {
                values[index] = shorts.get(at >>> 1);
            } else {
                shorts.get(at >>> 1, values, index, count);
            }
        } else {
            chars.get(at >>> 1, (char[]) array, index, count);
        }
    }

    /** The reverse of {@link #get}. */
    @DontInline
    public void put(int at, Object array, int index, int count) {
        if (array instanceof double[] values) {
            if (count == 1) {
                doubles.put(at >>> 3, values[index]);
            } else {
                doubles.put(at >>> 3, values, index, count);
            }
        } else if (array instanceof float[] values) {
            if (count == 1) {
                floats.put(at >>> 2, values[index]);
            } else {
                floats.put(at >>> 2, values, index, count);
            }
        } else if (array instanceof int[] values) {
            if (count == 1) {
                ints.put(at >>> 2, values[index]);
            } else {
                ints.put(at >>> 2, values, index, count);
            }
        } else if (array instanceof long[] values) {
            if (count == 1) {
                longs.put(at >>> 3, values[index]);
            } else {
                longs.put(at >>> 3, values, index, count);
            }
        } else if (array instanceof byte[] values) {
            if (count == 1) {
                bytes.put(at, values[index]);
            } else {
                bytes.put(at, values, index, count);
            }
        } else if (array instanceof short[] values) {
            if (count == 1) {
                shorts.put(at >>> 1, values[index]);
            } else {
                shorts.put(at >>> 1, values, index, count);
            }
        } else {
            chars.put(at >>> 1, (char[]) array, index, count);
        }
    }
}
