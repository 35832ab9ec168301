package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;
import static io.jmpi.compat.base.ErrorClass.ERR_DIMS;
import static java.util.Objects.requireNonNull;

import io.jmpi.CartesianCommunicator;
import io.jmpi.compat.base.ErrorClass;
import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.comm.Edges;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A communicator whose ranks form a grid. The ranks are numbered so that the last coordinate varies fastest.
 *
 * {@snippet :
 * int[] dims = {0, 0};
 * CartComm.createDims(MPI.COMM_WORLD.getSize(), dims);
 * CartComm grid = MPI.COMM_WORLD.createCart(dims, new boolean[] {true, true}, false);
 * ShiftParms row = grid.shift(1, 1);
 * double[] edge = new double[100];
 * grid.sendRecvReplace(edge, 100, MPI.DOUBLE, row.getRankDest(), 0, row.getRankSource(), 0);
 * grid.free();
 * }
 */
public final class CartComm extends Intracomm {
    /** Used only for coordinates, which it computes even once it is closed. Null in a null communicator. */
    private final @Nullable CartesianCommunicator grid;

    CartComm(Errors errors, @Nullable CartesianCommunicator grid) {
        super(errors);
        this.grid = grid;
    }

    /** Collective over the grid. */
    static CartComm of(Comm parent, CartesianCommunicator grid) {
        CartComm comm = new CartComm(parent.errors.inherited(), grid);
        comm.handle = parent.handle().sibling(grid, Edges.around(grid.dimensions().length, grid::neighbor));
        return comm;
    }

    static int sizeOf(int[] dims, int available) {
        long size = 1;
        for (int length : dims) {
            size *= length;
            if (size < 1 || size > available) {
                ErrorClass errorClass = length < 1 ? ERR_DIMS : ERR_ARG;
                throw errorClass.error("a grid of " + Arrays.toString(dims) + " cannot be made of " + available
                        + " ranks; let createDims choose");
            }
        }
        return (int) size;
    }

    /**
     * Chooses the shape of a grid, as evenly as possible ({@code MPI_Dims_create}).
     *
     * @param nnodes the number of ranks in the grid
     * @param dims the length of each dimension. Zeros are filled in, and other lengths are kept
     * @throws MPIException if no such grid has {@code nnodes} ranks
     */
    public static void createDims(int nnodes, int[] dims) throws MPIException {
        try {
            System.arraycopy(CartesianCommunicator.balance(nnodes, dims), 0, dims, 0, dims.length);
        } catch (RuntimeException e) {
            throw Errors.WORLD.raise(MpiError.as(ERR_DIMS, e));
        }
    }

    /**
     * Describes the grid ({@code MPI_Cart_get}).
     *
     * @return its shape, and this rank's coordinates
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public CartParms getTopo() throws MPIException {
        return query(_ -> new CartParms(grid()));
    }

    /**
     * Finds the rank at a place in the grid ({@code MPI_Cart_rank}).
     *
     * @param coords one coordinate for each dimension, from 0. Those of periodic dimensions wrap around
     * @return the rank
     * @throws MPIException if the place lies outside the grid, or the communicator is null
     */
    public int getRank(int[] coords) throws MPIException {
        return query(_ -> {
            int rank = grid().rankAt(Arrays.copyOf(coords, Math.min(coords.length, grid().dimensions().length)));
            if (rank == MPI.PROC_NULL) {
                throw ERR_ARG.error(Arrays.toString(coords) + " lies outside a grid of "
                        + Arrays.toString(grid().dimensions()) + "; only periodic dimensions wrap round");
            }
            return rank;
        });
    }

    /**
     * Finds the place of a rank in the grid ({@code MPI_Cart_coords}).
     *
     * @param rank a rank of this communicator
     * @return one coordinate for each dimension
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public int[] getCoords(int rank) throws MPIException {
        return query(handle -> grid().coordinates(handle.destination(rank)));
    }

    /**
     * Finds the ranks to receive from and to send to, if all data moves along one dimension ({@code MPI_Cart_shift}).
     *
     * @param direction the dimension, from 0
     * @param disp the number of places to move; negative to move towards lower coordinates
     * @return the two ranks
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public ShiftParms shift(int direction, int disp) throws MPIException {
        return query(_ -> new ShiftParms(grid().neighbor(direction, -disp), grid().neighbor(direction, disp)));
    }

    /**
     * Divides the grid into grids of fewer dimensions, such as its rows ({@code MPI_Cart_sub}). All ranks must make
     * this call.
     *
     * @param remainDims whether the new grids keep each dimension
     * @return the new grid that holds this rank
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public CartComm sub(boolean[] remainDims) throws MPIException {
        return query(handle -> {
            CartParms shape = new CartParms(grid());
            boolean[] kept = Arrays.copyOf(remainDims, shape.dims.length);
            try (CartesianCommunicator whole = handle.communicator.cartesian(shape.dims, shape.periods)) {
                return of(this, whole.subgrid(kept));
            }
        });
    }

    /**
     * Tells which rank this process would have in a grid ({@code MPI_Cart_map}).
     *
     * @param dims the length of each dimension
     * @param periods is ignored
     * @return its present rank, or {@link MPI#UNDEFINED} if that lies beyond the grid
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public int map(int[] dims, boolean[] periods) throws MPIException {
        return query(handle -> handle.rank() < sizeOf(dims, handle.size()) ? handle.rank() : MPI.UNDEFINED);
    }

    /**
     * Makes a communicator of the same ranks, whose messages never mix with this one's ({@code MPI_Comm_dup}). It gets
     * the same attributes, topology and error handler. All ranks must make this call.
     *
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public CartComm dup() throws MPIException {
        return (CartComm) super.dup();
    }

    /**
     * Starts to duplicate this communicator, as {@link #dup} does ({@code MPI_Comm_idup}). All ranks must make this
     * call.
     *
     * @return the new communicator. Its {@link #getRequest} says when it is ready, and any call on it waits for that
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public CartComm iDup() throws MPIException {
        return (CartComm) super.iDup();
    }

    /**
     * Duplicates this communicator as {@link #dup} does, and gives the copy hints ({@code MPI_Comm_dup_with_info}). All
     * ranks must make this call.
     *
     * @param info hints, which have no effect; may be null
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public CartComm dupWithInfo(@Nullable Info info) throws MPIException {
        return (CartComm) super.dupWithInfo(info);
    }

    /**
     * Duplicates this communicator, as {@link #dup} does. All ranks must make this call.
     *
     * @return the new communicator
     */
    @Override
    public CartComm clone() {
        return (CartComm) super.clone();
    }

    @Override
    Comm blank(Errors itsErrors) {
        return new CartComm(itsErrors, grid);
    }

    @Override
    int topology() {
        return MPI.CART;
    }

    private CartesianCommunicator grid() {
        return requireNonNull(grid);
    }
}
