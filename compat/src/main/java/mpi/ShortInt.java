package mpi;

/**
 * Describes the pairs of {@link MPI#SHORT_INT}, each of which has a {@code short} value and an {@code int} index.
 * {@link MPI#MINLOC} and {@link MPI#MAXLOC} reduce such pairs. Call {@code MPI.shortInt.getData(buffer)} to read or
 * write one.
 */
public final class ShortInt extends Struct {
    private final int value = addShort();
    private final int index = setOffset(Integer.BYTES).addInt();

    ShortInt() {}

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
        public short getValue() {
            return getShort(value);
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
        public void putValue(short v) {
            putShort(value, v);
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
