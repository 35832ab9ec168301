package mpi;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.data.BufferViewCache;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import org.jspecify.annotations.Nullable;

/** The Java array that goes with a datatype. Its elements are the unit of the type's size, extent and bounds. */
enum ArrayKind {
    BYTE(Byte.BYTES),
    BOOLEAN(Byte.BYTES),
    CHAR(Character.BYTES),
    SHORT(Short.BYTES),
    INT(Integer.BYTES),
    LONG(Long.BYTES),
    FLOAT(Float.BYTES),
    DOUBLE(Double.BYTES);

    final int bytes;

    ArrayKind(int bytes) {
        this.bytes = bytes;
    }

    static ArrayKind of(@Nullable Buffer buffer) {
        return switch (buffer) {
            case null -> BYTE;
            case ByteBuffer _ -> BYTE;
            case CharBuffer _ -> CHAR;
            case ShortBuffer _ -> SHORT;
            case IntBuffer _ -> INT;
            case LongBuffer _ -> LONG;
            case FloatBuffer _ -> FLOAT;
            case DoubleBuffer _ -> DOUBLE;
        };
    }

    /** An array of what a buffer holds. */
    Object read(ByteBuffer buffer) {
        int length = buffer.capacity() / bytes;
        Object array = switch (this) {
            case BYTE -> new byte[length];
            case BOOLEAN -> new boolean[length];
            case CHAR -> new char[length];
            case SHORT -> new short[length];
            case INT -> new int[length];
            case LONG -> new long[length];
            case FLOAT -> new float[length];
            case DOUBLE -> new double[length];
        };
        wholeElements(buffer).copyTo(wholeElements(array, length));
        return array;
    }

    /** The reverse of {@link #read}. */
    void write(Object array, ByteBuffer buffer) {
        wholeElements(buffer).copyFrom(wholeElements(array, buffer.capacity() / bytes));
    }

    private MpiBuffer wholeElements(ByteBuffer buffer) {
        return wholeElements(buffer, buffer.capacity() / bytes);
    }

    private MpiBuffer wholeElements(Object buffer, int length) {
        return BufferViewCache.once(buffer).slice(0, (long) length * bytes);
    }
}
