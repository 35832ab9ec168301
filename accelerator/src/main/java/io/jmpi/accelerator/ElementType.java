package io.jmpi.accelerator;

import java.lang.foreign.ValueLayout;

/** The machine types that reductions work on. */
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
}
