package io.jmpi.runtime.codec;

import io.jmpi.btl.memory.ArrayMemory;
import io.jmpi.runtime.datatype.BufferRef;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The bytes of a value that is being encoded. Numbers are little-endian. It can be reused, by one thread at a time. */
public final class ValueWriter {
    private static final int FIRST_CAPACITY = 256;
    private static final int MAX_KEPT_CAPACITY = 64 << 10;

    /** The enclosing values at the depths 1, 2, 4, 8 and so on, which is enough to notice a cycle (Brent's method). */
    private final @Nullable Object[] enclosing = new Object[levelOf(ValueType.MAX_DEPTH) + 1];

    private byte[] bytes = new byte[0];
    private ArrayMemory memory = new ArrayMemory(bytes, 0);
    private int size;
    private int depth;

    /** The array whose first {@link #size} bytes have been written. */
    public byte[] array() {
        return bytes;
    }

    public int size() {
        return size;
    }

    /** The bytes as a message of that type. It is valid until this is cleared. */
    public BufferRef asMessage(ValueType type) {
        return new BufferRef(memory, 0, size, type.messageType);
    }

    /** Gets ready for another value, and keeps neither the last one nor much memory. */
    public void clear() {
        size = 0;
        depth = 0;
        Arrays.fill(enclosing, null);
        if (bytes.length > MAX_KEPT_CAPACITY) {
            use(new byte[0]);
        }
    }

    /** Begins a value that holds others. */
    @SuppressWarnings("ReferenceEquality")
    void enter(Object container) {
        if (depth > 0 && enclosing[levelOf(depth)] == container) {
            throw new CodecFailure(
                    "contains itself; break the cycle, for example with an index in place of a reference");
        }
        if (++depth > ValueType.MAX_DEPTH) {
            throw new CodecFailure("is nested more than " + ValueType.MAX_DEPTH
                    + " deep, which is the limit; keep a long chain in a List, and make sure that it has no cycle");
        }
        if (Integer.bitCount(depth) == 1) {
            enclosing[levelOf(depth)] = container;
        }
    }

    void leave() {
        depth--;
    }

    void writeByte(byte value) {
        int at = advance(1);
        bytes[at] = value;
    }

    void writeBoolean(boolean value) {
        writeByte((byte) (value ? 1 : 0));
    }

    void writeChar(char value) {
        writeShort((short) value);
    }

    void writeShort(short value) {
        int at = advance(Short.BYTES);
        bytes[at] = (byte) value;
        bytes[at + 1] = (byte) (value >>> 8);
    }

    void writeInt(int value) {
        int at = advance(Integer.BYTES);
        putInt(bytes, at, value);
    }

    void writeLong(long value) {
        int at = advance(Long.BYTES);
        putInt(bytes, at, (int) value);
        putInt(bytes, at + Integer.BYTES, (int) (value >>> Integer.SIZE));
    }

    void writeFloat(float value) {
        writeInt(Float.floatToRawIntBits(value));
    }

    void writeDouble(double value) {
        writeLong(Double.doubleToRawLongBits(value));
    }

    /** Writes a number that is not negative, seven bits to a byte. The top bit of a byte says that another follows. */
    void writeIndex(int index) {
        int rest = index;
        for (; rest >= 0x80; rest >>>= 7) {
            writeByte((byte) (rest | 0x80));
        }
        writeByte((byte) rest);
    }

    /** Writes how many elements follow. */
    void writeCount(int count) {
        writeIndex(count);
        checkRoom(count);
    }

    /** Takes the next bytes, and returns where in the {@link #array} they start. That may now be another array. */
    int advance(long length) {
        int at = size;
        if (length > bytes.length - at) {
            checkRoom(length);
            long wanted = Math.max(at + length + FIRST_CAPACITY, bytes.length + bytes.length / 2L);
            use(Arrays.copyOf(bytes, (int) Math.min(wanted, ValueType.MAX_BYTES)));
        }
        size = at + (int) length;
        return at;
    }

    /** As {@link #advance}, for a bulk copy. */
    ByteBuffer advanceAsBuffer(long length) {
        int at = advance(length);
        return ByteBuffer.wrap(bytes, at, (int) length).order(ByteOrder.LITTLE_ENDIAN);
    }

    private void checkRoom(long length) {
        if (length > ValueType.MAX_BYTES - size) {
            throw new CodecFailure("makes the value longer than " + ValueType.MAX_BYTES
                    + " bytes, which is the limit; send it in parts, or send its arrays as buffers");
        }
    }

    private void use(byte[] other) {
        bytes = other;
        memory = new ArrayMemory(other, 0);
    }

    /** A {@code VarHandle} would take milliseconds to link, and the JIT merges these four stores into one. */
    private static void putInt(byte[] bytes, int at, int value) {
        bytes[at] = (byte) value;
        bytes[at + 1] = (byte) (value >>> 8);
        bytes[at + 2] = (byte) (value >>> 16);
        bytes[at + 3] = (byte) (value >>> 24);
    }

    private static int levelOf(int depth) {
        return Integer.SIZE - 1 - Integer.numberOfLeadingZeros(depth);
    }
}
