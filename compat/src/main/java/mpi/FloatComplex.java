package mpi;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;

/** One element of a buffer of {@link MPI#FLOAT_COMPLEX}: a view, not a copy. */
public final class FloatComplex {
    private final FloatBuffer parts;
    private final int real;

    private FloatComplex(FloatBuffer parts, int index) {
        this.parts = parts;
        this.real = 2 * index;
    }

    public static FloatComplex get(FloatBuffer buffer) {
        return get(buffer, 0);
    }

    public static FloatComplex get(FloatBuffer buffer, int index) {
        return new FloatComplex(buffer, index);
    }

    public static FloatComplex get(float[] array) {
        return get(array, 0);
    }

    public static FloatComplex get(float[] array, int index) {
        return new FloatComplex(FloatBuffer.wrap(array), index);
    }

    public static FloatComplex get(ByteBuffer buffer) {
        return get(buffer, 0);
    }

    public static FloatComplex get(ByteBuffer buffer, int index) {
        return new FloatComplex(buffer.asFloatBuffer(), index);
    }

    public float getReal() {
        return parts.get(real);
    }

    public float getImag() {
        return parts.get(real + 1);
    }

    public void putReal(float value) {
        parts.put(real, value);
    }

    public void putImag(float value) {
        parts.put(real + 1, value);
    }

    /** The buffer from this element on. */
    public FloatBuffer getBuffer() {
        return real == 0 ? parts : parts.slice(real, parts.limit() - real);
    }
}
