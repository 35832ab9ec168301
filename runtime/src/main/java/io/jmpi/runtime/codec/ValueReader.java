package io.jmpi.runtime.codec;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads what a {@link ValueWriter} wrote. It trusts no length, so memory stays in proportion to the message. */
final class ValueReader {
    final byte[] bytes;

    private final int end;
    private int position;
    private int depth;

    /**
     * Each element of each container starts at a byte of its own, so all counts together cannot exceed the length of
     * the message. Without this, each of many nested lists could claim to fill the rest of it.
     */
    private int elementsLeft;

    ValueReader(byte[] bytes, int offset, int length) {
        this.bytes = bytes;
        this.position = offset;
        this.end = offset + length;
        this.elementsLeft = length;
    }

    /** Begins a value that holds others. */
    void enter() {
        if (++depth > ValueType.MAX_DEPTH) {
            throw CodecFailure.corrupt("it is nested more than " + ValueType.MAX_DEPTH + " deep");
        }
    }

    void leave() {
        depth--;
    }

    boolean readBoolean() {
        byte value = bytes[advance(1)];
        if (value != 0 && value != 1) {
            throw CodecFailure.corrupt(value + " stands where 0 or 1 belongs");
        }
        return value == 1;
    }

    byte readByte() {
        return bytes[advance(1)];
    }

    char readChar() {
        return (char) readShort();
    }

    short readShort() {
        int at = advance(Short.BYTES);
        return (short) ((bytes[at] & 0xff) | (bytes[at + 1] << 8));
    }

    int readInt() {
        return intAt(advance(Integer.BYTES));
    }

    long readLong() {
        int at = advance(Long.BYTES);
        return Integer.toUnsignedLong(intAt(at)) | ((long) intAt(at + Integer.BYTES) << Integer.SIZE);
    }

    float readFloat() {
        return Float.intBitsToFloat(readInt());
    }

    double readDouble() {
        return Double.longBitsToDouble(readLong());
    }

    /** Reads a number from 0 up to, but not including, the bound. */
    int readIndex(int bound) {
        long index = 0;
        for (int shift = 0; shift < Integer.SIZE; shift += 7) {
            byte next = bytes[advance(1)];
            index |= (next & 0x7fL) << shift;
            if (next >= 0) {
                if (index >= bound) {
                    throw CodecFailure.corrupt(index + " stands where a number below " + bound + " belongs");
                }
                return (int) index;
            }
        }
        throw CodecFailure.corrupt("a length has more than five bytes");
    }

    /** Reads how many elements follow. It is safe to make room for that many. */
    int readCount() {
        int count = readIndex(Math.min(elementsLeft, end - position) + 1);
        elementsLeft -= count;
        return count;
    }

    /** Takes the next bytes, and returns where in {@link #bytes} they start. */
    int advance(long length) {
        int at = position;
        if (length > end - at) {
            throw CodecFailure.corrupt("the message ends too soon");
        }
        position = at + (int) length;
        return at;
    }

    /** As {@link #advance}, for a bulk copy. */
    ByteBuffer advanceAsBuffer(long length) {
        return ByteBuffer.wrap(bytes, advance(length), (int) length).order(ByteOrder.LITTLE_ENDIAN);
    }

    void checkEnd() {
        if (position != end) {
            throw CodecFailure.corrupt((end - position) + " bytes follow its end");
        }
    }

    private int intAt(int at) {
        return (bytes[at] & 0xff)
                | ((bytes[at + 1] & 0xff) << 8)
                | ((bytes[at + 2] & 0xff) << 16)
                | (bytes[at + 3] << 24);
    }
}
