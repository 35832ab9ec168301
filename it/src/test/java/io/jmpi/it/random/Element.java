package io.jmpi.it.random;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The primitive type of a buffer's values. The oracle holds each value as a {@code long}. Floating-point values are
 * small whole numbers, so their sums are exact in any order.
 */
enum Element {
    BYTE(1),
    SHORT(2),
    INT(4),
    LONG(8),
    FLOAT(4),
    DOUBLE(8);

    final int bytes;

    Element(int bytes) {
        this.bytes = bytes;
    }

    boolean isInteger() {
        return this != FLOAT && this != DOUBLE;
    }

    /** Makes a value of this type from random bits. */
    long random(long bits) {
        return isInteger() ? wrap(bits) : (short) bits;
    }

    /** Lets an integer overflow as this type does. */
    long wrap(long value) {
        int unused = isInteger() ? Long.SIZE - bytes * Byte.SIZE : 0;
        return value << unused >> unused;
    }

    /** All values in some memory. They pass through an array, which is faster than an access for each. */
    long[] read(MemorySegment memory) {
        ByteBuffer copy = ByteBuffer.wrap(memory.toArray(JAVA_BYTE)).order(ByteOrder.nativeOrder());
        long[] values = new long[copy.capacity() / bytes];
        for (int i = 0; i < values.length; i++) {
            values[i] = switch (this) {
                case BYTE -> copy.get();
                case SHORT -> copy.getShort();
                case INT -> copy.getInt();
                case LONG -> copy.getLong();
                case FLOAT -> whole(copy.getFloat());
                case DOUBLE -> whole(copy.getDouble());
            };
        }
        return values;
    }

    void write(long[] values, MemorySegment memory) {
        ByteBuffer copy = ByteBuffer.allocate(values.length * bytes).order(ByteOrder.nativeOrder());
        for (long value : values) {
            switch (this) {
                case BYTE -> copy.put((byte) value);
                case SHORT -> copy.putShort((short) value);
                case INT -> copy.putInt((int) value);
                case LONG -> copy.putLong(value);
                case FLOAT -> copy.putFloat((float) value);
                case DOUBLE -> copy.putDouble((double) value);
            }
        }
        memory.copyFrom(MemorySegment.ofArray(copy.array()));
    }

    /** A number that is not whole has been damaged, and must not be rounded to the right value. */
    private static long whole(double value) {
        return value == Math.rint(value) ? (long) value : Long.MIN_VALUE;
    }
}
