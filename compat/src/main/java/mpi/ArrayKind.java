package mpi;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.data.BufferViewCache;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;

/** The Java array that goes with a datatype. Its elements are the unit of the type's size, extent and bounds. */
enum ArrayKind {
    BYTE(byte.class, Byte.BYTES),
    BOOLEAN(boolean.class, Byte.BYTES),
    CHAR(char.class, Character.BYTES),
    SHORT(short.class, Short.BYTES),
    INT(int.class, Integer.BYTES),
    LONG(long.class, Long.BYTES),
    FLOAT(float.class, Float.BYTES),
    DOUBLE(double.class, Double.BYTES);

    private final Class<?> element;
    final int bytes;

    ArrayKind(Class<?> element, int bytes) {
        this.element = element;
        this.bytes = bytes;
    }

    /** An array of what a buffer holds. */
    Object read(ByteBuffer buffer) {
        Object array = Array.newInstance(element, buffer.capacity() / bytes);
        wholeElements(buffer, buffer).copyTo(wholeElements(array, buffer));
        return array;
    }

    /** The reverse of {@link #read}. */
    void write(Object array, ByteBuffer buffer) {
        wholeElements(buffer, buffer).copyFrom(wholeElements(array, buffer));
    }

    /** The first bytes of {@code data}, for as many elements as fit into {@code buffer}. */
    private MpiBuffer wholeElements(Object data, ByteBuffer buffer) {
        return BufferViewCache.once(data).slice(0, buffer.capacity() / bytes * (long) bytes);
    }
}
