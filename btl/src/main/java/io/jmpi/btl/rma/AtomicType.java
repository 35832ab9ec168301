package io.jmpi.btl.rma;

import io.jmpi.sys.NativeMemory;

/**
 * The elements that updates work on, in the machine's byte order. No transport updates a {@linkplain #isPair pair}, and
 * the methods that take or return an element's bits are only for the other types.
 */
public enum AtomicType {
    INT8(1),
    UINT8(1),
    INT16(2),
    UINT16(2),
    INT32(4),
    UINT32(4),
    INT64(8),
    UINT64(8),
    FLOAT32(4),
    FLOAT64(8),
    BOOLEAN(1),
    FLOAT16(2),
    BFLOAT16(2),
    FLOAT_COMPLEX(8),
    DOUBLE_COMPLEX(16),
    SHORT_INT(8),
    INT_INT(8),
    LONG_INT(16),
    FLOAT_INT(8),
    DOUBLE_INT(16),
    DOUBLE_DOUBLE(16);

    private final int bytes;

    AtomicType(int bytes) {
        this.bytes = bytes;
    }

    /** The size of one element. */
    public int bytes() {
        return bytes;
    }

    public boolean isFloatingPoint() {
        return this == FLOAT32 || this == FLOAT64 || this == FLOAT16 || this == BFLOAT16;
    }

    /** Whether an element has two parts: it is a complex number, or a value with its index. */
    public boolean isPair() {
        return switch (this) {
            case FLOAT_COMPLEX, DOUBLE_COMPLEX, SHORT_INT, INT_INT, LONG_INT, FLOAT_INT, DOUBLE_INT, DOUBLE_DOUBLE ->
                true;
            default -> false;
        };
    }

    public boolean isAligned(long address) {
        return (address & (bytes - 1)) == 0;
    }

    /** Reads an element's bits, at any alignment, and extends their sign. */
    public long get(long address) {
        return switch (bytes) {
            case Byte.BYTES -> NativeMemory.getByte(address);
            case Short.BYTES -> NativeMemory.getShort(address);
            case Integer.BYTES -> NativeMemory.getInt(address);
            default -> NativeMemory.getLong(address);
        };
    }

    /** Writes the low bits of {@code bits} as an element, at any alignment. */
    public void put(long address, long bits) {
        switch (bytes) {
            case Byte.BYTES -> NativeMemory.putByte(address, (byte) bits);
            case Short.BYTES -> NativeMemory.putShort(address, (short) bits);
            case Integer.BYTES -> NativeMemory.putInt(address, (int) bits);
            default -> NativeMemory.putLong(address, bits);
        }
    }

    boolean isComplex() {
        return this == FLOAT_COMPLEX || this == DOUBLE_COMPLEX;
    }

    boolean isUnsigned() {
        return this == UINT8 || this == UINT16 || this == UINT32 || this == UINT64;
    }

    long signExtend(long bits) {
        int unused = Long.SIZE - Byte.SIZE * bytes;
        return bits << unused >> unused;
    }

    /** The number that a floating-point element's bits stand for. */
    double toValue(long bits) {
        return switch (this) {
            case FLOAT16 -> Float.float16ToFloat((short) bits);
            case BFLOAT16 -> Float.intBitsToFloat((int) bits << Short.SIZE);
            case FLOAT32 -> Float.intBitsToFloat((int) bits);
            default -> Double.longBitsToDouble(bits);
        };
    }

    /** The bits of the floating-point element nearest to {@code value}. */
    long toBits(double value) {
        return switch (this) {
            case FLOAT16 -> Float.floatToFloat16((float) value);
            case BFLOAT16 -> roundToUpperHalf(Float.floatToIntBits((float) value));
            case FLOAT32 -> Float.floatToRawIntBits((float) value);
            default -> Double.doubleToRawLongBits(value);
        };
    }

    /** Ties go to even. The one NaN that {@code floatToIntBits} gives has nothing to round. */
    private static int roundToUpperHalf(int bits) {
        return (bits + Short.MAX_VALUE + ((bits >>> Short.SIZE) & 1)) >>> Short.SIZE;
    }
}
