package io.jmpi.compat.data;

import static io.jmpi.compat.base.ErrorClass.ERR_BUFFER;
import static io.jmpi.compat.base.ErrorClass.ERR_TYPE;

import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Refuses a buffer argument whose values a call would misread. */
public final class BufferChecks {
    private BufferChecks() {}

    /**
     * Throws unless a buffer's elements suit a datatype. A buffer of bytes suits every datatype. A datatype of bytes,
     * or one that mixes basic types, suits every buffer.
     *
     * @param wanted what the datatype is made of, or null if that varies
     */
    static void checkType(Primitive actual, @Nullable Primitive wanted) {
        if (wanted != null && !isByte(wanted) && !isByte(actual) && !suits(actual, wanted)) {
            throw ERR_TYPE.error("the buffer holds " + actual + " values, but the datatype is made of " + wanted
                    + "; give the datatype of the buffer's elements, or MPI.BYTE to move its bytes");
        }
    }

    /** Throws unless an operator may combine the single bytes of a buffer. Only a bitwise one suits wider elements. */
    static void checkBytesSuit(Op op, Primitive actual) {
        if (actual.bytes > 1 && !isBitwise(op)) {
            throw ERR_TYPE.error(
                    "the buffer holds " + actual + " values, but the operator would compute with each of their bytes;"
                            + " give the datatype of the buffer's elements");
        }
    }

    /** Throws if a NIO buffer is not in the byte order in which the processor computes. */
    static void checkNativeOrder(@Nullable Object buffer) {
        if (buffer instanceof Buffer && !isInNativeOrder(buffer)) {
            throw ERR_BUFFER.error("a reduction needs its buffers in native byte order, " + ByteOrder.nativeOrder()
                    + "; use MPI.newByteBuffer and the like, or call order(ByteOrder.nativeOrder()) on the"
                    + " ByteBuffer before you fill it or make a view of it");
        }
    }

    static boolean isInNativeOrder(@Nullable Object buffer) {
        ByteOrder order = switch (buffer) {
            case ByteBuffer bytes -> bytes.order();
            case DoubleBuffer doubles -> doubles.order();
            case FloatBuffer floats -> floats.order();
            case IntBuffer ints -> ints.order();
            case LongBuffer longs -> longs.order();
            case ShortBuffer shorts -> shorts.order();
            case CharBuffer chars -> chars.order();
            case null, default -> ByteOrder.nativeOrder();
        };
        return order.equals(ByteOrder.nativeOrder());
    }

    private static boolean isBitwise(Op op) {
        return op.equals(Op.BAND) || op.equals(Op.BOR) || op.equals(Op.BXOR);
    }

    private static boolean isByte(Primitive type) {
        return type == Primitive.BYTE || type == Primitive.UINT8;
    }

    /** A pair may also lie in integers as wide as its parts, since no array holds both a float and an index. */
    private static boolean suits(Primitive actual, Primitive wanted) {
        return switch (actual) {
            case INT, LONG ->
                actual.first == wanted.first
                        || (wanted.form == Primitive.Form.LOCATED && actual.bytes == wanted.partBytes);
            // This package has no datatypes of its own for these.
            case UINT16, UINT32, UINT64, FLOAT16, BFLOAT16 -> actual.bytes == wanted.bytes && isInteger(wanted);
            default -> actual.first == wanted.first;
        };
    }

    private static boolean isInteger(Primitive type) {
        return type == Primitive.SHORT || type == Primitive.CHAR || type == Primitive.INT || type == Primitive.LONG;
    }

    /** What a buffer argument holds. Null, and anything that is no buffer, count as bytes. */
    public static Primitive elementOf(@Nullable Object buffer) {
        return switch (buffer) {
            case boolean[] _ -> Primitive.BOOLEAN;
            case char[] _, CharBuffer _ -> Primitive.CHAR;
            case short[] _, ShortBuffer _ -> Primitive.SHORT;
            case int[] _, IntBuffer _ -> Primitive.INT;
            case long[] _, LongBuffer _ -> Primitive.LONG;
            case float[] _, FloatBuffer _ -> Primitive.FLOAT;
            case double[] _, DoubleBuffer _ -> Primitive.DOUBLE;
            case MpiBuffer own ->
                Objects.requireNonNullElse(RuntimeAccess.mapOf(own.datatype()).primitive(), Primitive.BYTE);
            case null, default -> Primitive.BYTE;
        };
    }
}
