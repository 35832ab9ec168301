package mpi;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;

/** A view of one complex number in a buffer of {@link MPI#FLOAT_COMPLEX}. Writing to the view changes the buffer. */
public final class FloatComplex {
    private final FloatBuffer parts;
    private final int real;

    private FloatComplex(FloatBuffer parts, int index) {
        this.parts = parts;
        this.real = 2 * index;
    }

    /**
     * Views the first complex number.
     *
     * @param buffer holds a real and an imaginary part for each number
     * @return the view
     */
    public static FloatComplex get(FloatBuffer buffer) {
        return get(buffer, 0);
    }

    /**
     * Views the complex number at an index.
     *
     * @param buffer holds a real and an imaginary part for each number
     * @param index the position of the complex number, from 0
     * @return the view
     */
    public static FloatComplex get(FloatBuffer buffer, int index) {
        return new FloatComplex(buffer, index);
    }

    /**
     * Views the first complex number.
     *
     * @param array holds a real and an imaginary part for each number
     * @return the view
     */
    public static FloatComplex get(float[] array) {
        return get(array, 0);
    }

    /**
     * Views the complex number at an index.
     *
     * @param array holds a real and an imaginary part for each number
     * @param index the position of the complex number, from 0
     * @return the view
     */
    public static FloatComplex get(float[] array, int index) {
        return new FloatComplex(FloatBuffer.wrap(array), index);
    }

    /**
     * Views the first complex number.
     *
     * @param buffer holds a real and an imaginary part for each number
     * @return the view
     */
    public static FloatComplex get(ByteBuffer buffer) {
        return get(buffer, 0);
    }

    /**
     * Views the complex number at an index.
     *
     * @param buffer holds a real and an imaginary part for each number
     * @param index the position of the complex number, from 0
     * @return the view
     */
    public static FloatComplex get(ByteBuffer buffer, int index) {
        return new FloatComplex(buffer.asFloatBuffer(), index);
    }

    /**
     * Reads the real part.
     *
     * @return its value
     */
    public float getReal() {
        return parts.get(real);
    }

    /**
     * Reads the imaginary part.
     *
     * @return its value
     */
    public float getImag() {
        return parts.get(real + 1);
    }

    /**
     * Writes the real part.
     *
     * @param value the new value
     */
    public void putReal(float value) {
        parts.put(real, value);
    }

    /**
     * Writes the imaginary part.
     *
     * @param value the new value
     */
    public void putImag(float value) {
        parts.put(real + 1, value);
    }

    /**
     * Returns the memory from this number on.
     *
     * @return a buffer that shares that memory
     */
    public FloatBuffer getBuffer() {
        return real == 0 ? parts : parts.slice(real, parts.limit() - real);
    }
}
