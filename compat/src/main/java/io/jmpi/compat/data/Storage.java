package io.jmpi.compat.data;

import static io.jmpi.compat.base.ErrorClass.ERR_BUFFER;

import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * The memory behind a buffer argument.
 *
 * @param origin where in the bytes the argument starts
 */
record Storage(MpiBuffer bytes, long origin) {
    /** A NIO buffer counts from its start to its capacity, whatever its position, limit and byte order are. */
    static Storage of(@Nullable Object buffer) {
        MpiBuffer typed = switch (buffer) {
            case byte[] array -> MpiBuffer.of(array);
            case char[] array -> MpiBuffer.of(array);
            case short[] array -> MpiBuffer.of(array);
            case int[] array -> MpiBuffer.of(array);
            case long[] array -> MpiBuffer.of(array);
            case float[] array -> MpiBuffer.of(array);
            case double[] array -> MpiBuffer.of(array);
            case boolean[] array -> MpiBuffer.of(array);
            case Buffer nio -> MpiBuffer.of(segmentOf(nio), Datatype.BYTE);
            case MpiBuffer own -> own;
            case null -> throw ERR_BUFFER.error("the buffer is null; only a count of 0 can do without one");
            default ->
                throw ERR_BUFFER.error("a " + buffer.getClass().getSimpleName()
                        + " is no buffer; give a one-dimensional array of a primitive type, or a NIO buffer");
        };
        return new Storage(typed.as(Datatype.BYTE), 0);
    }

    /** As {@link #of}, with whatever lies in front of a slice. */
    static Storage withFront(@Nullable Object buffer) {
        if (!(buffer instanceof Buffer nio) || nio.isReadOnly()) {
            return of(buffer);
        }
        MemorySegment slice = segmentOf(nio);
        MemorySegment whole = slice.isNative()
                ? DirectBuffers.around(slice)
                : of(slice.heapBase().orElseThrow()).bytes.segment();
        long origin = slice.address() - whole.address();
        return new Storage(MpiBuffer.of(whole.asSlice(0, origin + slice.byteSize()), Datatype.BYTE), origin);
    }

    long length() {
        return bytes.byteSize() - origin;
    }

    private static MemorySegment segmentOf(Buffer buffer) {
        return MemorySegment.ofBuffer(buffer.duplicate().clear());
    }
}
