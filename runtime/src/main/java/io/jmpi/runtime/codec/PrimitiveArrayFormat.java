package io.jmpi.runtime.codec;

import io.jmpi.runtime.datatype.Primitive;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;

/** An array of a primitive: its length, and then its elements in one copy. */
final class PrimitiveArrayFormat extends Format {
    private final Primitive element;

    PrimitiveArrayFormat(Class<?> type, Primitive element) {
        super(type, type.getSimpleName());
        this.element = element;
    }

    @Override
    boolean isLeaf() {
        return true;
    }

    @Override
    void write(ValueWriter out, Object array) {
        int length = Array.getLength(array);
        out.writeCount(length);
        ByteBuffer bytes = out.advanceAsBuffer((long) length * element.bytes);
        switch (element) {
            case BOOLEAN -> {
                for (boolean each : (boolean[]) array) {
                    bytes.put((byte) (each ? 1 : 0));
                }
            }
            case BYTE -> bytes.put((byte[]) array);
            case SHORT -> bytes.asShortBuffer().put((short[]) array);
            case CHAR -> bytes.asCharBuffer().put((char[]) array);
            case INT -> bytes.asIntBuffer().put((int[]) array);
            case LONG -> bytes.asLongBuffer().put((long[]) array);
            case FLOAT -> bytes.asFloatBuffer().put((float[]) array);
            case DOUBLE -> bytes.asDoubleBuffer().put((double[]) array);
            default -> throw new AssertionError(element);
        }
    }

    @Override
    Object read(ValueReader in) {
        int length = in.readCount();
        if (element == Primitive.BOOLEAN) {
            boolean[] booleans = new boolean[length];
            for (int i = 0; i < length; i++) {
                booleans[i] = in.readBoolean();
            }
            return booleans;
        }
        ByteBuffer bytes = in.advanceAsBuffer((long) length * element.bytes);
        Object array = Array.newInstance(javaType.getComponentType(), length);
        switch (element) {
            case BYTE -> bytes.get((byte[]) array);
            case SHORT -> bytes.asShortBuffer().get((short[]) array);
            case CHAR -> bytes.asCharBuffer().get((char[]) array);
            case INT -> bytes.asIntBuffer().get((int[]) array);
            case LONG -> bytes.asLongBuffer().get((long[]) array);
            case FLOAT -> bytes.asFloatBuffer().get((float[]) array);
            case DOUBLE -> bytes.asDoubleBuffer().get((double[]) array);
            default -> throw new AssertionError(element);
        }
        return array;
    }
}
