package io.jmpi.compat.data;

import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.runtime.datatype.Primitive;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The one exception to the rule that an array must be of its datatype. Some of Open MPI's own tests pass an {@code
 * int[]} of zeros to {@code send} and {@code recv} as any basic type. Zeros mean the same in every type, so those two
 * calls accept that, and refuse any other contents.
 */
public final class ZeroMessages {
    private ZeroMessages() {}

    /** Whether the buffer is an {@code int[]} and the datatype is one number of another type. */
    public static boolean applyTo(@Nullable Object buffer, TypeGeometry type) {
        return buffer instanceof int[]
                && type.element != Primitive.INT
                && type.signature().elements() == 1
                && type.size() > 1
                && type.map().isDense();
    }

    /** The message to send. Throws unless it is all zeros. */
    public static MpiBuffer message(@Nullable Object buffer, int count, TypeGeometry type) {
        MpiBuffer message = BufferViewCache.bits(buffer, type.lengthOf(count), Datatype.BYTE);
        check(buffer, message.byteSize(), type);
        return message;
    }

    /** Room for a message, which must be {@linkplain #check checked} once it has arrived. */
    public static MpiBuffer room(@Nullable Object buffer, int count, TypeGeometry type) {
        return BufferViewCache.firstBytes(Storage.of(buffer).bytes(), type.lengthOf(count));
    }

    /** Throws the usual error for an array of the wrong type, unless that many of its first bytes are zero. */
    public static void check(@Nullable Object buffer, long length, TypeGeometry type) {
        if (buffer instanceof int[] ints
                && Arrays.stream(ints, 0, (int) Math.ceilDiv(length, Integer.BYTES))
                        .anyMatch(value -> value != 0)) {
            BufferChecks.checkType(BufferChecks.elementOf(buffer), type.element);
        }
    }
}
