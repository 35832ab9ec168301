package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_RANK;
import static io.jmpi.compat.base.ErrorClass.ERR_TOPOLOGY;

import io.jmpi.Communicator;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.runtime.comm.Edges;
import org.jspecify.annotations.Nullable;

/**
 * A communicator whose ranks form a graph. After {@link Intracomm#createGraph}, each rank knows the whole graph. In a
 * <em>distributed</em> graph, each rank knows only its own edges.
 *
 * {@snippet :
 * int rank = MPI.COMM_WORLD.getRank();
 * int size = MPI.COMM_WORLD.getSize();
 * int[] before = {(rank + size - 1) % size};
 * int[] after = {(rank + 1) % size};
 * GraphComm ring = MPI.COMM_WORLD.createDistGraphAdjacent(before, after, null, false);
 * int[] received = new int[1];
 * ring.neighborAllGather(new int[] {rank}, 1, MPI.INT, received, 1, MPI.INT);
 * ring.free();
 * }
 */
public final class GraphComm extends Intracomm {
    private final @Nullable GraphParms whole;
    private final @Nullable DistGraphNeighbors own;

    private GraphComm(Errors errors, @Nullable GraphParms whole, @Nullable DistGraphNeighbors own) {
        super(errors);
        this.whole = whole;
        this.own = own;
    }

    /** Collective over {@code nodes}, which is null at a rank that is not in the graph. */
    static GraphComm of(Comm parent, @Nullable Communicator nodes, GraphParms graph) {
        GraphComm comm = new GraphComm(parent.errors.inherited(), graph, null);
        if (nodes != null) {
            int[] neighbors = graph.neighborsOf(nodes.rank());
            comm.handle = parent.handle().sibling(nodes, Edges.between(neighbors, neighbors));
        }
        return comm;
    }

    /** Collective. */
    static GraphComm of(Comm parent, DistGraphNeighbors neighbors) {
        GraphComm comm = new GraphComm(parent.errors.inherited(), null, neighbors);
        comm.handle = parent.handle().sibling(parent.handle().communicator.dup(), neighbors.edges());
        return comm;
    }

    static int[] checkNodes(int[] nodes, int count) {
        for (int node : nodes) {
            CommHandle.checkRank(ERR_RANK, "node", node, count);
        }
        return nodes;
    }

    /**
     * Describes the whole graph ({@code MPI_Graph_get}).
     *
     * @return its nodes and edges
     * @throws MPIException if the graph is distributed, or the communicator is null
     */
    public GraphParms getDims() throws MPIException {
        return query(_ -> whole());
    }

    /**
     * Lists the neighbours of a rank ({@code MPI_Graph_neighbors}).
     *
     * @param rank a rank of this communicator
     * @return their ranks
     * @throws MPIException if the graph is distributed, the rank does not exist, or the communicator is null
     */
    public int[] getNeighbors(int rank) throws MPIException {
        return query(handle -> whole().neighborsOf(handle.destination(rank)));
    }

    /**
     * Describes this rank's edges in a distributed graph ({@code MPI_Dist_graph_neighbors}).
     *
     * @return the incoming and the outgoing edges
     * @throws MPIException if the graph is not distributed, or the communicator is null
     */
    public DistGraphNeighbors getDistGraphNeighbors() throws MPIException {
        return query(_ -> {
            if (own == null) {
                throw ERR_TOPOLOGY.error("this graph is not distributed; use getNeighbors");
            }
            return own;
        });
    }

    /**
     * Tells which rank this process would have in a graph ({@code MPI_Graph_map}).
     *
     * @param index for each node, the number of edges of that node and all earlier ones
     * @param edges the neighbours of one node after another
     * @return its present rank, or {@link MPI#UNDEFINED} if that lies beyond the graph
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public int map(int[] index, int[] edges) throws MPIException {
        return query(handle ->
                handle.rank() < GraphParms.of(index, edges, handle.size()).getIndexCount()
                        ? handle.rank()
                        : MPI.UNDEFINED);
    }

    /**
     * Makes a communicator of the same ranks, whose messages never mix with this one's ({@code MPI_Comm_dup}). It gets
     * the same attributes, topology and error handler. All ranks must make this call.
     *
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public GraphComm dup() throws MPIException {
        return (GraphComm) super.dup();
    }

    /**
     * Starts to duplicate this communicator, as {@link #dup} does ({@code MPI_Comm_idup}). All ranks must make this
     * call.
     *
     * @return the new communicator. Its {@link #getRequest} says when it is ready, and any call on it waits for that
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public GraphComm iDup() throws MPIException {
        return (GraphComm) super.iDup();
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
    public GraphComm dupWithInfo(@Nullable Info info) throws MPIException {
        return (GraphComm) super.dupWithInfo(info);
    }

    /**
     * Duplicates this communicator, as {@link #dup} does. All ranks must make this call.
     *
     * @return the new communicator
     */
    @Override
    public GraphComm clone() {
        return (GraphComm) super.clone();
    }

    @Override
    Comm blank(Errors itsErrors) {
        return new GraphComm(itsErrors, whole, own);
    }

    @Override
    int topology() {
        return whole != null ? MPI.GRAPH : MPI.DIST_GRAPH;
    }

    private GraphParms whole() {
        if (whole == null) {
            throw ERR_TOPOLOGY.error("this graph is distributed; use getDistGraphNeighbors");
        }
        return whole;
    }
}
