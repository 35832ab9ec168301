package io.jmpi.compat.data;

import static io.jmpi.compat.base.ErrorClass.ERR_BUFFER;
import static io.jmpi.compat.base.ErrorClass.ERR_TYPE;

import io.jmpi.Op;
import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.datatype.Primitive;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** What a rank's window buffer holds, so that other ranks can refuse an access that would misread it. */
public record WindowContents(Primitive element, boolean nativeOrder) {

    /** Null stands for memory without a buffer, which takes every datatype. */
    public static WindowContents of(@Nullable Buffer buffer) {

        return new WindowContents(BufferChecks.elementOf(buffer), BufferChecks.isInNativeOrder(buffer));
    }

    public static WindowContents decode(long code) {
        return new WindowContents(Primitive.withId(code >> 1), (code & 1) == 1);
    }

    public long encode() {
        return (long) element.id() << 1 | (nativeOrder ? 1 : 0);
    }

    /** Throws unless the window of that rank may be accessed with this datatype. */
    public void checkType(int rank, TypeGeometry type) {
        try {
            BufferChecks.checkType(element, type.element);
        } catch (MpiError wrong) {
            throw ERR_TYPE.error("in the window of rank " + rank + ", " + wrong.getMessage());
        }
    }

    /** Throws unless an operator may compute with values of this datatype in the window of that rank. */
    public void checkArithmetic(int rank, TypeGeometry type, Op op) {
        boolean singleBytes = type.map().alignment() == 1;
        if (singleBytes) {
            BufferChecks.checkBytesSuit(op, element);
        }
        if (!nativeOrder && !(singleBytes && element == Primitive.BYTE)) {
            throw ERR_BUFFER.error(
                    "an accumulation needs the window of rank " + rank + " in native byte order; make it of"
                            + " MPI.newByteBuffer or the like, or call order(ByteOrder.nativeOrder()) on the ByteBuffer"
                            + " first");
        }
    }
}
