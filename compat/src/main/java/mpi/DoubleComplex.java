package mpi;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;

/** A view of one complex number in a buffer of {@link MPI#DOUBLE_COMPLEX}. Writing to the view changes the buffer. */
public final class DoubleComplex {
    private final DoubleBuffer parts;
    private final int real;

    private DoubleComplex(DoubleBuffer parts, int index) {
        this.parts = parts;
        this.real = 2 * index;
    }

    /**
     * Views the first complex number.
     *
     * @param buffer holds a real and an imaginary part for each number
     * @return the view
     */
    public static DoubleComplex get(DoubleBuffer buffer) {
        return get(buffer, 0);
    }

    /**
     * Views the complex number at an index.
     *
     * @param buffer holds a real and an imaginary part for each number
     * @param index the position of the complex number, from 0
     * @return the view
     */
    public static DoubleComplex get(DoubleBuffer buffer, int index) {
        return new DoubleComplex(buffer, index);
    }

    /**
     * Views the first complex number.
     *
     * @param array holds a real and an imaginary part for each number
     * @return the view
     */
    public static DoubleComplex get(double[] array) {
        return get(array, 0);
    }

    /**
     * Views the complex number at an index.
     *
     * @param array holds a real and an imaginary part for each number
     * @param index the position of the complex number, from 0
     * @return the view
     */
    public static DoubleComplex get(double[] array, int index) {
        return new DoubleComplex(DoubleBuffer.wrap(array), index);
    }

    /**
     * Views the first complex number.
     *
     * @param buffer holds a real and an imaginary part for each number
     * @return the view
     */
    public static DoubleComplex get(ByteBuffer buffer) {
        return get(buffer, 0);
    }

    /**
     * Views the complex number at an index.
     *
     * @param buffer holds a real and an imaginary part for each number
     * @param index the position of the complex number, from 0
     * @return the view
     */
    public static DoubleComplex get(ByteBuffer buffer, int index) {
        return new DoubleComplex(buffer.asDoubleBuffer(), index);
    }

    /**
     * Reads the real part.
     *
     * @return its value
     */
    public double getReal() {
        return parts.get(real);
    }

    /**
     * Reads the imaginary part.
     *
     * @return its value
     */
    public double getImag() {
        return parts.get(real + 1);
    }

    /**
     * Writes the real part.
     *
     * @param value the new value
     */
    public void putReal(double value) {
        parts.put(real, value);
    }

    /**
     * Writes the imaginary part.
     *
     * @param value the new value
     */
    public void putImag(double value) {
        parts.put(real + 1, value);
    }

    /**
     * Returns the memory from this number on.
     *
     * @return a buffer that shares that memory
     */
    public DoubleBuffer getBuffer() {
        return real == 0 ? parts : parts.slice(real, parts.limit() - real);
    }
}
