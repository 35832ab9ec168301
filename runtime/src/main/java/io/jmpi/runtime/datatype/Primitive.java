package io.jmpi.runtime.datatype;

import io.jmpi.accelerator.ElementType;

/** The predefined datatypes, of which all others are made. A message carries its primitive's id, to be checked. */
public enum Primitive {
    BYTE(ElementType.INT8),
    SHORT(ElementType.INT16),
    INT(ElementType.INT32),
    LONG(ElementType.INT64),
    FLOAT(ElementType.FLOAT32),
    DOUBLE(ElementType.FLOAT64),
    CHAR(ElementType.UINT16),
    BOOLEAN(ElementType.BOOLEAN),
    UINT8(ElementType.UINT8),
    UINT16(ElementType.UINT16),
    UINT32(ElementType.UINT32),
    UINT64(ElementType.UINT64),
    FLOAT16(ElementType.FLOAT16),
    BFLOAT16(ElementType.BFLOAT16),
    FLOAT_COMPLEX(Form.COMPLEX, ElementType.FLOAT32, ElementType.FLOAT32),
    DOUBLE_COMPLEX(Form.COMPLEX, ElementType.FLOAT64, ElementType.FLOAT64),
    SHORT_INT(Form.LOCATED, ElementType.INT16, ElementType.INT32),
    INT_INT(Form.LOCATED, ElementType.INT32, ElementType.INT32),
    LONG_INT(Form.LOCATED, ElementType.INT64, ElementType.INT32),
    FLOAT_INT(Form.LOCATED, ElementType.FLOAT32, ElementType.INT32),
    DOUBLE_INT(Form.LOCATED, ElementType.FLOAT64, ElementType.INT32),
    DOUBLE_DOUBLE(Form.LOCATED, ElementType.FLOAT64, ElementType.FLOAT64);

    private static final Primitive[] BY_ID = values();

    /** How many parts a value has, and what they mean. A pair is laid out as C's struct, padding included. */
    public enum Form {
        SCALAR,
        /** A real and an imaginary part. */
        COMPLEX,
        /** A value and where it was found. */
        LOCATED
    }

    public final Form form;
    public final ElementType first;
    public final ElementType second;

    /** The room that each part takes, which is also the alignment. */
    public final int partBytes;

    public final int bytes;

    Primitive(ElementType element) {
        this(Form.SCALAR, element, element);
    }

    Primitive(Form form, ElementType first, ElementType second) {
        this.form = form;
        this.first = first;
        this.second = second;
        this.partBytes = Math.max(first.bytes(), second.bytes());
        this.bytes = form == Form.SCALAR ? partBytes : 2 * partBytes;
    }

    /** An id that is none of ours reads as {@link #BYTE}. */
    public static Primitive withId(long id) {
        return id >= 0 && id < BY_ID.length ? BY_ID[(int) id] : BYTE;
    }

    @SuppressWarnings("EnumOrdinal") // all ranks run the same version
    public int id() {
        return ordinal();
    }

    /** Whether data of one may land in a buffer of the other. */
    public boolean matches(Primitive other) {
        return this == other || this == BYTE || other == BYTE;
    }
}
