package mpi;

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
        Object result = datatype.kind.read(inOut);
        call(datatype.kind.read(in), result, count, datatype);
        datatype.kind.write(result, inOut);
    }
}
