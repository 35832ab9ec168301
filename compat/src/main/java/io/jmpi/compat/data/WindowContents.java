package io.jmpi.compat.data;

import static io.jmpi.compat.base.ErrorClass.ERR_BUFFER;
import static io.jmpi.compat.base.ErrorClass.ERR_TYPE;

import io.jmpi.Op;
import io.jmpi.compat.base.MpiError;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a rank's window buffer holds, so that other ranks can refuse an access that would misread it. */
public record WindowContents(int kind, boolean nativeOrder) {
    /** An empty array for each kind, which stands in for the remote buffer in the checks. */
    private static final List<Object> SAMPLES =
            List.of(new byte[0], new char[0], new short[0], new int[0], new long[0], new float[0], new double[0]);

    /** Null stands for memory without a buffer, which takes every datatype. */
    public static WindowContents of(@Nullable Buffer buffer) {
        int kind = switch (buffer) {
            case null -> 0;
            case ByteBuffer _ -> 0;
            case CharBuffer _ -> 1;
            case ShortBuffer _ -> 2;
            case IntBuffer _ -> 3;
            case LongBuffer _ -> 4;
            case FloatBuffer _ -> 5;
            case DoubleBuffer _ -> 6;
        };
        return new WindowContents(kind, BufferChecks.isInNativeOrder(buffer));
    }

    public static WindowContents decode(long code) {
        return new WindowContents((int) (code >> 1), (code & 1) == 1);
    }

    public long encode() {
        return (long) kind << 1 | (nativeOrder ? 1 : 0);
    }

    /** Throws unless the window of that rank may be accessed with this datatype. */
    public void checkType(int rank, TypeGeometry type) {
        try {
            BufferChecks.checkType(SAMPLES.get(kind), type.element());
        } catch (MpiError wrong) {
            throw new MpiError(ERR_TYPE, "in the window of rank " + rank + ", " + wrong.getMessage());
        }
    }

    /** Throws unless an operator may compute with values of this datatype in the window of that rank. */
    public void checkArithmetic(int rank, TypeGeometry type, Op op) {
        boolean singleBytes = type.map().alignment() == 1;
        if (singleBytes) {
            BufferChecks.checkBytesSuit(op, SAMPLES.get(kind));
        }
        if (!nativeOrder && !(singleBytes && SAMPLES.get(kind) instanceof byte[])) {
            throw new MpiError(
                    ERR_BUFFER,
                    "an accumulation needs the window of rank " + rank + " in native byte order; make it of"
                            + " MPI.newByteBuffer or the like, or call order(ByteOrder.nativeOrder()) on the ByteBuffer"
                            + " first");
        }
    }
}
