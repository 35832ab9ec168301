package mpi;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.data.BufferViewCache;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;

/**
 * The function of an {@link Op}. Override either method. It may be called on any thread, for any part of a vector, and
 * must not communicate.
 */
public abstract class UserFunction {
    public UserFunction() {}

    /**
     * Sets each {@code inOutVec[i]} to {@code inVec[i] op inOutVec[i]}. Both are arrays of the datatype's base type.
     */
    public void call(Object inVec, Object inOutVec, int count, Datatype datatype) throws MPIException {
        throw new UnsupportedOperationException(getClass().getName() + " overrides neither call of UserFunction");
    }

    /** The same on buffers in native byte order, which last only for the call. By default it copies them to arrays. */
    public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype datatype) throws MPIException {
        Object result = arrayOf(inOut, datatype.kind);
        call(arrayOf(in, datatype.kind), result, count, datatype);
        BufferViewCache.once(result).copyTo(BufferViewCache.once(inOut));
    }

    /** Copies a buffer's whole elements to a new array. */
    private static Object arrayOf(ByteBuffer buffer, ValueLayout element) {
        Object array = Array.newInstance(element.carrier(), (int) (buffer.capacity() / element.byteSize()));
        MpiBuffer bytes = BufferViewCache.once(array);
        BufferViewCache.once(buffer).slice(0, bytes.count()).copyTo(bytes);
        return array;
    }
}
