package mpi;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.data.BufferViewCache;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;

/**
 * The function of an {@link Op} that you define. Override either {@code call} method. It may be called on any thread
 * and for any part of a buffer, and it must not communicate.
 *
 * {@snippet :
 * Op hypot = new Op(new UserFunction() {
 *     public void call(Object inVec, Object inOutVec, int count, Datatype datatype) {
 *         double[] in = (double[]) inVec;
 *         double[] inOut = (double[]) inOutVec;
 *         for (int i = 0; i < count; i++) {
 *             inOut[i] = Math.hypot(in[i], inOut[i]);
 *         }
 *     }
 * }, true);
 * }
 */
public abstract class UserFunction {
    /** Lets a subclass be constructed. */
    public UserFunction() {}

    /**
     * Combines two arrays, by setting each {@code inOutVec[i]} to {@code inVec[i] op inOutVec[i]}.
     *
     * @param inVec the left operands, in an array of the datatype's base type
     * @param inOutVec the right operands in such an array, which the results replace
     * @param count the number of elements of the datatype
     * @param datatype the datatype of the reduction
     * @throws UnsupportedOperationException if neither method is overridden
     * @throws MPIException to make the reduction fail
     */
    public void call(Object inVec, Object inOutVec, int count, Datatype datatype) throws MPIException {
        throw new UnsupportedOperationException(getClass().getName() + " overrides neither call of UserFunction");
    }

    /**
     * Combines two buffers, which are in native byte order and valid only during the call. By default it copies them to
     * arrays, and calls the other method.
     *
     * @param in the left operands, which are read-only
     * @param inOut the right operands, which the results replace
     * @param count the number of elements of the datatype
     * @param datatype the datatype of the reduction
     * @throws MPIException to make the reduction fail
     */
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
