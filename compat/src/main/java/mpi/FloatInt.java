package mpi;

/**
 * Describes the pairs of {@link MPI#FLOAT_INT}, each of which has a {@code float} value and an {@code int} index.
 * {@link MPI#MINLOC} and {@link MPI#MAXLOC} reduce such pairs. Call {@code MPI.floatInt.getData(buffer)} to read or
 * write one.
 */
public final class FloatInt extends Struct {
    private final int value = addFloat();
    private final int index = addInt();

    FloatInt() {}

    /**
     * Makes a view for {@code getData}.
     *
     * @return a view that is not yet in any buffer
     */
    @Override
    protected Data newData() {
        return new Data();
    }

    /** A view of one pair in a buffer. */
    public final class Data extends Struct.Data {
        /** Makes a view that is not in any buffer. Use {@code getData} to get one that is. */
        public Data() {}

        /**
         * Reads the value.
         *
         * @return the number that a reduction compares
         */
        public float getValue() {
            return getFloat(value);
        }

        /**
         * Reads the index.
         *
         * @return the number that goes with the value, such as its rank
         */
        public int getIndex() {
            return getInt(index);
        }

        /**
         * Writes the value.
         *
         * @param v the number that a reduction compares
         */
        public void putValue(float v) {
            putFloat(value, v);
        }

        /**
         * Writes the index.
         *
         * @param v the number that goes with the value, such as its rank
         */
        public void putIndex(int v) {
            putInt(index, v);
        }
    }
}
