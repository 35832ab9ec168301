package mpi;

import io.jmpi.CartesianCommunicator;

/** The shape of a grid, and the caller's place in it. */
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

    public int getDimCount() {
        return dims.length;
    }

    public int getDim(int i) {
        return dims[i];
    }

    public boolean getPeriod(int i) {
        return periods[i];
    }

    public int getCoord(int i) {
        return coords[i];
    }
}
