package mpi;

import io.jmpi.CartesianCommunicator;

/** The shape of a grid and this rank's place in it, as {@link CartComm#getTopo} returns them. */
public final class CartParms {
    final int[] dims;
    final boolean[] periods;
    private final int[] coords;

    CartParms(CartesianCommunicator grid) {
        this.dims = grid.dimensions();
        this.coords = grid.coordinates();
        this.periods = new boolean[dims.length];
        for (int d = 0; d < dims.length; d++) {
            periods[d] = grid.isPeriodic(d);
        }
    }

    /**
     * Counts the grid's dimensions.
     *
     * @return their number
     */
    public int getDimCount() {
        return dims.length;
    }

    /**
     * Returns the length of a dimension.
     *
     * @param i the dimension, from 0 to {@code getDimCount() - 1}
     * @return the number of ranks along it
     * @throws IndexOutOfBoundsException if {@code i} is out of range
     */
    public int getDim(int i) {
        return dims[i];
    }

    /**
     * Tells whether a dimension is periodic.
     *
     * @param i the dimension, from 0 to {@code getDimCount() - 1}
     * @return true if it wraps around
     * @throws IndexOutOfBoundsException if {@code i} is out of range
     */
    public boolean getPeriod(int i) {
        return periods[i];
    }

    /**
     * Returns this rank's place along a dimension.
     *
     * @param i the dimension, from 0 to {@code getDimCount() - 1}
     * @return its coordinate, from 0
     * @throws IndexOutOfBoundsException if {@code i} is out of range
     */
    public int getCoord(int i) {
        return coords[i];
    }
}
