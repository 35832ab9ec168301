package io.jmpi;

import io.jmpi.runtime.coll.InternalCollective;
import io.jmpi.runtime.comm.CartTopology;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.Edges;
import io.jmpi.runtime.rank.Rank;
import java.util.Arrays;

/**
 * A communicator whose ranks form a grid, as in a solver that gives each rank one tile of a domain.
 * {@link Communicator#cartesian} makes one. The last coordinate varies fastest, so in a grid of 2 by 3 the ranks 0, 1
 * and 2 form the first row.
 *
 * <p>In this example, each rank sends its last row to the rank below it, and receives a row from the rank above:
 *
 * {@snippet :
 * try (CartesianCommunicator grid = world.cartesian(new int[] {0, 0}, new boolean[] {false, false})) {
 *     int above = grid.neighbor(0, -1);
 *     int below = grid.neighbor(0, 1);
 *     grid.sendRecv(lastRow, below, tag, upperHalo, above, tag);
 * }
 * }
 */
public final class CartesianCommunicator extends Communicator {
    private final CartTopology grid;

    CartesianCommunicator(Rank owner, CommContext comm, CartTopology grid) {
        super(owner, comm, false);
        this.grid = grid;
    }

    /**
     * Chooses the shape of a grid that is as even as possible. For example, {@code balance(12, 0, 0)} returns 4 and 3.
     *
     * @param size the number of ranks, 1 or more
     * @param dimensions the number of ranks along each dimension, or 0 where this method should choose it
     * @return a copy of {@code dimensions} with each 0 replaced, largest number first, so that the product is
     *     {@code size}
     * @throws IllegalArgumentException if a dimension is negative, or no such grid holds exactly {@code size} ranks
     */
    public static int[] balance(int size, int... dimensions) {
        return CartTopology.balance(size, dimensions);
    }

    /** {@return a new array with the number of ranks along each dimension} */
    public int[] dimensions() {
        return grid.dimensions();
    }

    /**
     * Tells whether a dimension wraps round.
     *
     * @param dimension the dimension's index, from 0
     * @return true if the last rank along that dimension is next to the first
     * @throws IllegalArgumentException if the grid has no such dimension
     */
    public boolean isPeriodic(int dimension) {
        return grid.isPeriodic(dimension);
    }

    /** {@return the caller's place in the grid, with one coordinate for each dimension, counted from 0} */
    public int[] coordinates() {
        return grid.coordinatesOf(rank());
    }

    /**
     * Finds a rank's place in the grid.
     *
     * @param rank a rank of this communicator
     * @return one coordinate for each dimension, counted from 0
     * @throws IllegalArgumentException if there is no such rank
     */
    public int[] coordinates(int rank) {
        calls.checkRank("rank", rank);
        return grid.coordinatesOf(rank);
    }

    /**
     * Finds the rank at a place in the grid. A coordinate of a periodic dimension wraps round.
     *
     * @param coordinates one coordinate for each dimension
     * @return the rank, or {@link #PROC_NULL} if the place is beyond the edge of a dimension that is not periodic
     * @throws IllegalArgumentException if the number of coordinates is wrong
     */
    public int rankAt(int... coordinates) {
        return grid.rankAt(coordinates);
    }

    /**
     * Finds the rank that lies some steps from the caller along one dimension.
     *
     * @param dimension the dimension's index, from 0
     * @param distance the number of steps, which is negative towards lower coordinates
     * @return the rank, or {@link #PROC_NULL} if the place is beyond the edge of a dimension that is not periodic
     * @throws IllegalArgumentException if the grid has no such dimension
     */
    public int neighbor(int dimension, int distance) {
        return grid.neighborOf(rank(), dimension, distance);
    }

    /**
     * Declares the caller's neighbours in the grid, so that it can exchange blocks with them. Each dimension has two
     * neighbours: first the one before the caller, and then the one after it. A neighbour beyond the edge of the grid
     * is {@link #PROC_NULL}. This call is a collective.
     *
     * @return the neighbourhood, which the caller should close
     */
    public Neighborhood neighborhood() {
        return new Neighborhood(dup(), Edges.around(dimensions().length, this::neighbor));
    }

    /**
     * Divides the grid into grids of fewer dimensions. In two dimensions, {@code subgrid(false, true)} gives the
     * caller's row. This call is a collective.
     *
     * @param kept for each dimension, whether the smaller grids have it; the same at all ranks
     * @return the smaller grid that holds the caller, which the caller should close
     * @throws IllegalArgumentException if there is not one flag for each dimension
     */
    public CartesianCommunicator subgrid(boolean... kept) {
        CartTopology smaller = grid.keeping(kept);
        return new CartesianCommunicator(
                owner,
                creation().split(InternalCollective.SUBGRID, grid.cornerOf(rank(), kept), 0, Arrays.toString(kept)),
                smaller);
    }

    @Override
    public CartesianCommunicator dup() {
        return new CartesianCommunicator(owner, creation().same(InternalCollective.DUP, ""), grid);
    }
}
