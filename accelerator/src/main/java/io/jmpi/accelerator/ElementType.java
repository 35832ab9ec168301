package io.jmpi.accelerator;

import io.jmpi.sys.NativeMemory;
import java.lang.foreign.ValueLayout;

/** The machine types that reductions and atomic updates work on, in the machine's byte order. */
public enum ElementType {
    INT8(ValueLayout.JAVA_BYTE),
    UINT8(ValueLayout.JAVA_BYTE),
    INT16(ValueLayout.JAVA_SHORT_UNALIGNED),
    UINT16(ValueLayout.JAVA_SHORT_UNALIGNED),
    INT32(ValueLayout.JAVA_INT_UNALIGNED),
    UINT32(ValueLayout.JAVA_INT_UNALIGNED),
    INT64(ValueLayout.JAVA_LONG_UNALIGNED),
    UINT64(ValueLayout.JAVA_LONG_UNALIGNED),
    FLOAT32(ValueLayout.JAVA_FLOAT_UNALIGNED),
    FLOAT64(ValueLayout.JAVA_DOUBLE_UNALIGNED),
    BOOLEAN(ValueLayout.JAVA_BYTE),
    FLOAT16(ValueLayout.JAVA_SHORT_UNALIGNED),
    BFLOAT16(ValueLayout.JAVA_SHORT_UNALIGNED);

    @SuppressWarnings("ImmutableEnumChecker") // Layouts are immutable.
    private final ValueLayout layout;

    private final int bytes;

    ElementType(ValueLayout layout) {
        this.layout = layout;
        this.bytes = (int) layout.byteSize();
    }

    /** The size of one element. */
    public int bytes() {
        return bytes;
    }

    /** Whether this is a 16-bit float, which is widened to {@link #FLOAT32} to be reduced. */
    public boolean isHalf() {
        return this == FLOAT16 || this == BFLOAT16;
    }

    /** The Java primitive that holds one element, at any alignment. */
    public ValueLayout layout() {
        return layout;
    }

    public boolean isFloatingPoint() {
        return this == FLOAT32 || this == FLOAT64 || isHalf();
    }

    public boolean isUnsigned() {
        return this == UINT8 || this == UINT16 || this == UINT32 || this == UINT64;
    }

    public boolean isAligned(long address) {
        return (address & (bytes - 1)) == 0;
    }

    /** Reads an element's bits from host memory, at any alignment, and extends their sign. */
    public long get(long address) {
        return switch (bytes) {
            case Byte.BYTES -> NativeMemory.getByte(address);
            case Short.BYTES -> NativeMemory.getShort(address);
            case Integer.BYTES -> NativeMemory.getInt(address);
            default -> NativeMemory.getLong(address);
        };
    }

    /** Writes the low bits of {@code bits} to host memory as an element, at any alignment. */
    public void put(long address, long bits) {
        switch (bytes) {
            case Byte.BYTES -> NativeMemory.putByte(address, (byte) bits);
            case Short.BYTES -> NativeMemory.putShort(address, (short) bits);
            case Integer.BYTES -> NativeMemory.putInt(address, (int) bits);
            default -> NativeMemory.putLong(address, bits);
        }
    }

    /** The number that a floating-point element's bits stand for. */
    double toValue(long bits) {
        return switch (this) {
            case FLOAT64 -> Double.longBitsToDouble(bits);
            case FLOAT32 -> Float.intBitsToFloat((int) bits);
            default -> HalfFloats.widen(this, (short) bits);
        };
    }

    /** The bits of the floating-point element nearest to {@code value}. */
    long toBits(double value) {
        return switch (this) {
            case FLOAT64 -> Double.doubleToRawLongBits(value);
            case FLOAT32 -> Float.floatToRawIntBits((float) value);
            default -> HalfFloats.narrow(this, this == BFLOAT16 && Double.isNaN(value) ? Float.NaN : (float) value);
        };
    }
}
