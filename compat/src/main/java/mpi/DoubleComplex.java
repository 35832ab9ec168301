package mpi;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;

/** One element of a buffer of {@link MPI#DOUBLE_COMPLEX}: a view, not a copy. */
public final class DoubleComplex {
    private final DoubleBuffer parts;
    private final int real;

    private DoubleComplex(DoubleBuffer parts, int index) {
        this.parts = parts;
        this.real = 2 * index;
    }

    public static DoubleComplex get(DoubleBuffer buffer) {
        return get(buffer, 0);
    }

    public static DoubleComplex get(DoubleBuffer buffer, int index) {
        return new DoubleComplex(buffer, index);
    }

    public static DoubleComplex get(double[] array) {
        return get(array, 0);
    }

    public static DoubleComplex get(double[] array, int index) {
        return new DoubleComplex(DoubleBuffer.wrap(array), index);
    }

    public static DoubleComplex get(ByteBuffer buffer) {
        return get(buffer, 0);
    }

    public static DoubleComplex get(ByteBuffer buffer, int index) {
        return new DoubleComplex(buffer.asDoubleBuffer(), index);
    }

    public double getReal() {
        return parts.get(real);
    }

    public double getImag() {
        return parts.get(real + 1);
    }

    public void putReal(double value) {
        parts.put(real, value);
    }

    public void putImag(double value) {
        parts.put(real + 1, value);
    }

    /** The buffer from this element on. */
    public DoubleBuffer getBuffer() {
        return real == 0 ? parts : parts.slice(real, parts.limit() - real);
    }
}
