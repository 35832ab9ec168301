package io.jmpi.runtime.type;

import io.jmpi.runtime.reduce.Element;

/** The predefined datatypes, of which all others are made. A message carries its primitive's id, to be checked. */
public enum Primitive {
    BYTE(Element.INT8),
    SHORT(Element.INT16),
    INT(Element.INT32),
    LONG(Element.INT64),
    FLOAT(Element.FLOAT32),
    DOUBLE(Element.FLOAT64),
    CHAR(Element.UINT16),
    BOOLEAN(Element.BOOLEAN),
    UINT8(Element.UINT8),
    UINT16(Element.UINT16),
    UINT32(Element.UINT32),
    UINT64(Element.UINT64),
    FLOAT16(Element.FLOAT16),
    BFLOAT16(Element.BFLOAT16),
    FLOAT_COMPLEX(Form.COMPLEX, Element.FLOAT32, Element.FLOAT32),
    DOUBLE_COMPLEX(Form.COMPLEX, Element.FLOAT64, Element.FLOAT64),
    SHORT_INT(Form.LOCATED, Element.INT16, Element.INT32),
    INT_INT(Form.LOCATED, Element.INT32, Element.INT32),
    LONG_INT(Form.LOCATED, Element.INT64, Element.INT32),
    FLOAT_INT(Form.LOCATED, Element.FLOAT32, Element.INT32),
    DOUBLE_INT(Form.LOCATED, Element.FLOAT64, Element.INT32),
    DOUBLE_DOUBLE(Form.LOCATED, Element.FLOAT64, Element.FLOAT64);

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
    public final Element first;
    public final Element second;

    /** The room that each part takes, which is also the alignment. */
    public final int partBytes;

    public final int bytes;

    Primitive(Element element) {
        this(Form.SCALAR, element, element);
    }

    Primitive(Form form, Element first, Element second) {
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
