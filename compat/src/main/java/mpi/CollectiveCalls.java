package mpi;

import io.jmpi.compat.comm.Mode;
import io.jmpi.compat.data.BlockedBuffer;
import org.jspecify.annotations.Nullable;

/** The collectives of {@link Comm} in which each rank exchanges data with all ranks, or with its neighbours. */
abstract class CollectiveCalls extends RootedCalls {
    CollectiveCalls(Errors errors) {
        super(errors);
    }

    /**
     * Gives all ranks the block of every rank, in the order of the ranks ({@code MPI_Allgather}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks
     * @param recvcount the number of elements from each rank
     * @param recvtype the datatype of the elements that are received
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void allGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        runColl(coll -> coll.allGather(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype)));
    }

    /**
     * Starts to give all ranks the block of every rank, in the order of the ranks ({@code MPI_Iallgather}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks
     * @param recvcount the number of elements from each rank
     * @param recvtype the datatype of the elements that are received
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iAllGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return startColl(
                coll -> coll.allGather(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype)));
    }

    /**
     * Gives all ranks the block of every rank, in place ({@code MPI_Allgather}).
     *
     * @param buf has room for all blocks, and holds this rank's own in its place
     * @param count the number of elements in one block
     * @param type the datatype of the elements
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void allGather(@Nullable Object buf, int count, Datatype type) throws MPIException {
        runColl(coll -> coll.allGather(null, typed(buf, count, type)));
    }

    /**
     * Starts to give all ranks the block of every rank, in place ({@code MPI_Iallgather}).
     *
     * @param buf has room for all blocks, and holds this rank's own in its place
     * @param count the number of elements in one block
     * @param type the datatype of the elements
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iAllGather(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return startColl(coll -> coll.allGather(null, typed(buf, count, type)));
    }

    /**
     * Gives all ranks the block of every rank, with blocks of different lengths ({@code MPI_Allgatherv}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void allGatherv(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        runColl(coll ->
                coll.allGather(typed(sendbuf, sendcount, sendtype), varying(recvbuf, recvcounts, rdispls, recvtype)));
    }

    /**
     * Starts to give all ranks the block of every rank, with blocks of different lengths ({@code MPI_Iallgatherv}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iAllGatherv(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        return startColl(coll ->
                coll.allGather(typed(sendbuf, sendcount, sendtype), varying(recvbuf, recvcounts, rdispls, recvtype)));
    }

    /**
     * Gives all ranks every block in place, with blocks of different lengths ({@code MPI_Allgatherv}).
     *
     * @param recvbuf receives the blocks, and holds this rank's own in its place
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void allGatherv(@Nullable Object recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype)
            throws MPIException {
        runColl(coll -> coll.allGather(null, varying(recvbuf, recvcounts, rdispls, recvtype)));
    }

    /**
     * Starts to give all ranks every block in place, with blocks of different lengths ({@code MPI_Iallgatherv}).
     *
     * @param recvbuf receives the blocks, and holds this rank's own in its place
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iAllGatherv(@Nullable Object recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype)
            throws MPIException {
        return startColl(coll -> coll.allGather(null, varying(recvbuf, recvcounts, rdispls, recvtype)));
    }

    /**
     * Sends a separate block from every rank to every rank ({@code MPI_Alltoall}).
     *
     * @param sendbuf one block for each rank
     * @param sendcount the number of elements for each rank
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives one block from each rank
     * @param recvcount the number of elements from each rank
     * @param recvtype the datatype of the elements that are received
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void allToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        runColl(coll -> coll.allToAll(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype)));
    }

    /**
     * Starts to send a separate block from every rank to every rank ({@code MPI_Ialltoall}).
     *
     * @param sendbuf one block for each rank
     * @param sendcount the number of elements for each rank
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives one block from each rank
     * @param recvcount the number of elements from each rank
     * @param recvtype the datatype of the elements that are received
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iAllToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return startColl(
                coll -> coll.allToAll(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype)));
    }

    /**
     * Sends a block of its own length from every rank to every rank ({@code MPI_Alltoallv}).
     *
     * @param sendbuf one block for each rank
     * @param sendcounts the number of elements in each block that is sent
     * @param sdispls where each block starts in {@code sendbuf}, in elements
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives one block from each rank
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void allToAllv(
            @Nullable Object sendbuf,
            int[] sendcounts,
            int[] sdispls,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        runColl(coll -> coll.allToAll(
                varying(sendbuf, sendcounts, sdispls, sendtype), varying(recvbuf, recvcounts, rdispls, recvtype)));
    }

    /**
     * Starts to send a block of its own length from every rank to every rank ({@code MPI_Ialltoallv}).
     *
     * @param sendbuf one block for each rank
     * @param sendcounts the number of elements in each block that is sent
     * @param sdispls where each block starts in {@code sendbuf}, in elements
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives one block from each rank
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iAllToAllv(
            @Nullable Object sendbuf,
            int[] sendcounts,
            int[] sdispls,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        return startColl(coll -> coll.allToAll(
                varying(sendbuf, sendcounts, sdispls, sendtype), varying(recvbuf, recvcounts, rdispls, recvtype)));
    }

    /**
     * Sends a block of its own length and datatype from every rank to every rank ({@code MPI_Alltoallw}).
     *
     * @param sendbuf one block for each rank
     * @param sendcounts the number of elements in each block that is sent
     * @param sdispls where each block starts in {@code sendbuf}, in bytes
     * @param sendtypes the datatype of each block that is sent
     * @param recvbuf receives one block from each rank
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in bytes
     * @param recvtypes the datatype of each block that is received
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void allToAllw(
            @Nullable Object sendbuf,
            int[] sendcounts,
            int[] sdispls,
            Datatype[] sendtypes,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype[] recvtypes)
            throws MPIException {
        runColl(coll -> coll.allToAll(
                mixed(sendbuf, sendcounts, sdispls, sendtypes), mixed(recvbuf, recvcounts, rdispls, recvtypes)));
    }

    /**
     * Starts to send a block of its own length and datatype from every rank to every rank ({@code MPI_Ialltoallw}).
     *
     * @param sendbuf one block for each rank
     * @param sendcounts the number of elements in each block that is sent
     * @param sdispls where each block starts in {@code sendbuf}, in bytes
     * @param sendtypes the datatype of each block that is sent
     * @param recvbuf receives one block from each rank
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in bytes
     * @param recvtypes the datatype of each block that is received
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iAllToAllw(
            @Nullable Object sendbuf,
            int[] sendcounts,
            int[] sdispls,
            Datatype[] sendtypes,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype[] recvtypes)
            throws MPIException {
        return startColl(coll -> coll.allToAll(
                mixed(sendbuf, sendcounts, sdispls, sendtypes), mixed(recvbuf, recvcounts, rdispls, recvtypes)));
    }

    /**
     * Sends one block to all neighbours in a grid or graph, and receives one from each
     * ({@code MPI_Neighbor_allgather}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks
     * @param recvcount the number of elements from each neighbour
     * @param recvtype the datatype of the elements that are received
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void neighborAllGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        exchange(
                "neighborAllGather",
                typed(sendbuf, sendcount, sendtype).repeated(),
                typed(recvbuf, recvcount, recvtype));
    }

    /**
     * Starts to send one block to all neighbours in a grid or graph, and receive one from each
     * ({@code MPI_Ineighbor_allgather}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks
     * @param recvcount the number of elements from each neighbour
     * @param recvtype the datatype of the elements that are received
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iNeighborAllGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return startExchange(
                "neighborAllGather",
                typed(sendbuf, sendcount, sendtype).repeated(),
                typed(recvbuf, recvcount, recvtype));
    }

    /**
     * Sends one block to all neighbours, and receives one of its own length from each
     * ({@code MPI_Neighbor_allgatherv}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void neighborAllGatherv(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        exchange(
                "neighborAllGatherv",
                typed(sendbuf, sendcount, sendtype).repeated(),
                varying(recvbuf, recvcounts, rdispls, recvtype));
    }

    /**
     * Starts to send one block to all neighbours, and receive one of its own length from each
     * ({@code MPI_Ineighbor_allgatherv}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iNeighborAllGatherv(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        return startExchange(
                "neighborAllGatherv",
                typed(sendbuf, sendcount, sendtype).repeated(),
                varying(recvbuf, recvcounts, rdispls, recvtype));
    }

    /**
     * Exchanges a separate block with each neighbour in a grid or graph ({@code MPI_Neighbor_alltoall}).
     *
     * @param sendbuf one block for each neighbour
     * @param sendcount the number of elements for each neighbour
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives one block from each neighbour
     * @param recvcount the number of elements from each neighbour
     * @param recvtype the datatype of the elements that are received
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void neighborAllToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        exchange("neighborAllToAll", typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype));
    }

    /**
     * Starts to exchange a separate block with each neighbour in a grid or graph ({@code MPI_Ineighbor_alltoall}).
     *
     * @param sendbuf one block for each neighbour
     * @param sendcount the number of elements for each neighbour
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives one block from each neighbour
     * @param recvcount the number of elements from each neighbour
     * @param recvtype the datatype of the elements that are received
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iNeighborAllToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return startExchange(
                "neighborAllToAll", typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype));
    }

    /**
     * Exchanges a block of its own length with each neighbour ({@code MPI_Neighbor_alltoallv}).
     *
     * @param sendbuf one block for each neighbour
     * @param sendcounts the number of elements in each block that is sent
     * @param sdispls where each block starts in {@code sendbuf}, in elements
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives one block from each neighbour
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void neighborAllToAllv(
            @Nullable Object sendbuf,
            int[] sendcounts,
            int[] sdispls,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        exchange(
                "neighborAllToAllv",
                varying(sendbuf, sendcounts, sdispls, sendtype),
                varying(recvbuf, recvcounts, rdispls, recvtype));
    }

    /**
     * Starts to exchange a block of its own length with each neighbour ({@code MPI_Ineighbor_alltoallv}).
     *
     * @param sendbuf one block for each neighbour
     * @param sendcounts the number of elements in each block that is sent
     * @param sdispls where each block starts in {@code sendbuf}, in elements
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives one block from each neighbour
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iNeighborAllToAllv(
            @Nullable Object sendbuf,
            int[] sendcounts,
            int[] sdispls,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        return startExchange(
                "neighborAllToAllv",
                varying(sendbuf, sendcounts, sdispls, sendtype),
                varying(recvbuf, recvcounts, rdispls, recvtype));
    }

    private void exchange(String call, BlockedBuffer in, BlockedBuffer out) throws MPIException {
        run(handle -> handle.neighborhood().exchange(call, in, out, Mode.BLOCKING));
    }

    private Request startExchange(String call, BlockedBuffer in, BlockedBuffer out) throws MPIException {
        return start(handle -> handle.neighborhood().exchange(call, in, out, Mode.NONBLOCKING));
    }

    private static BlockedBuffer mixed(@Nullable Object buffer, int[] counts, int[] displacements, Datatype[] types) {
        return BlockedBuffer.mixed(buffer, counts, displacements, rank -> Datatype.geometryOf(types[rank]));
    }
}
