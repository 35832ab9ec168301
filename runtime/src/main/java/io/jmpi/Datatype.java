package io.jmpi;

import io.jmpi.btl.rma.AtomicType;
import io.jmpi.runtime.reduce.Element;
import java.util.List;

/** The type of a buffer's elements, in the machine's byte order. */
public final class Datatype {
    /** A signed byte, and also raw bytes: a message of any type may be sent or received as these. */
    public static final Datatype BYTE = new Datatype(0, "BYTE", Element.INT8);

    public static final Datatype SHORT = new Datatype(1, "SHORT", Element.INT16);
    public static final Datatype INT = new Datatype(2, "INT", Element.INT32);
    public static final Datatype LONG = new Datatype(3, "LONG", Element.INT64);
    public static final Datatype FLOAT = new Datatype(4, "FLOAT", Element.FLOAT32);
    public static final Datatype DOUBLE = new Datatype(5, "DOUBLE", Element.FLOAT64);

    /** Java's {@code char}: 16 bits, unsigned. */
    public static final Datatype CHAR = new Datatype(6, "CHAR", Element.UINT16);

    /** One byte, which is true unless it is 0. */
    public static final Datatype BOOLEAN = new Datatype(7, "BOOLEAN", Element.BOOLEAN);

    public static final Datatype UINT8 = new Datatype(8, "UINT8", Element.UINT8);
    public static final Datatype UINT16 = new Datatype(9, "UINT16", Element.UINT16);
    public static final Datatype UINT32 = new Datatype(10, "UINT32", Element.UINT32);
    public static final Datatype UINT64 = new Datatype(11, "UINT64", Element.UINT64);

    /** IEEE 754 binary16. Reductions accumulate in {@code float} and round once. */
    public static final Datatype FLOAT16 = new Datatype(12, "FLOAT16", Element.FLOAT16);

    /** The upper half of a {@code float}. Reductions accumulate in {@code float} and round once. */
    public static final Datatype BFLOAT16 = new Datatype(13, "BFLOAT16", Element.BFLOAT16);

    private static final List<Datatype> BY_ID = List.of(
            BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, CHAR, BOOLEAN, UINT8, UINT16, UINT32, UINT64, FLOAT16, BFLOAT16);

    /** Travels with each message, so that its receiver can check it. */
    final int id;

    final Element element;
    final AtomicType atomic;
    private final String name;

    private Datatype(int id, String name, Element element) {
        this.id = id;
        this.name = name;
        this.element = element;
        this.atomic = AtomicType.valueOf(element.name());
    }

    static Datatype withId(long id) {
        return id >= 0 && id < BY_ID.size() ? BY_ID.get((int) id) : BYTE;
    }

    /** The size of one element. */
    public int byteSize() {
        return element.bytes();
    }

    @Override
    public String toString() {
        return name;
    }
}
