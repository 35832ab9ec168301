package mpi;

import io.jmpi.compat.comm.CollOps;
import io.jmpi.compat.data.BlockedBuffer;
import io.jmpi.compat.data.TypedBuffer;
import org.jspecify.annotations.Nullable;

/** The barrier of {@link Comm}, and its collectives that move data to or from a root. */
abstract class RootedCalls extends MessageCalls {
    RootedCalls(Errors errors) {
        super(errors);
    }

    /**
     * Waits until all ranks have made this call ({@code MPI_Barrier}).
     *
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void barrier() throws MPIException {
        runColl(CollOps::barrier);
    }

    /**
     * Starts a barrier, which is complete once all ranks have started it ({@code MPI_Ibarrier}).
     *
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iBarrier() throws MPIException {
        return startColl(CollOps::barrier);
    }

    /**
     * Copies the root's values to all ranks ({@code MPI_Bcast}).
     *
     * @param buf the values at the root; receives them at the other ranks
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void bcast(@Nullable Object buf, int count, @Nullable Datatype type, int root) throws MPIException {
        runColl(coll -> coll.broadcast(typed(buf, count, type), root));
    }

    /**
     * Starts to copy the root's values to all ranks ({@code MPI_Ibcast}).
     *
     * @param buf the values at the root; receives them at the other ranks
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iBcast(@Nullable Object buf, int count, @Nullable Datatype type, int root) throws MPIException {
        return startColl(coll -> coll.broadcast(typed(buf, count, type), root));
    }

    /**
     * Collects one block from each rank at the root, in the order of the ranks ({@code MPI_Gather}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks; used only at the root
     * @param recvcount the number of elements from each rank
     * @param recvtype the datatype of the elements that are received
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void gather(
            @Nullable Object sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        runColl(coll -> coll.gather(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype), root));
    }

    /**
     * Starts to collect one block from each rank at the root, in the order of the ranks ({@code MPI_Igather}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks; used only at the root
     * @param recvcount the number of elements from each rank
     * @param recvtype the datatype of the elements that are received
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iGather(
            @Nullable Object sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        return startColl(
                coll -> coll.gather(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype), root));
    }

    /**
     * Collects one block from each rank at the root, in place ({@code MPI_Gather}).
     *
     * @param buf at the root, has room for all blocks and holds the root's own in its place. Every other rank sends
     *     from its start
     * @param count the number of elements in one block
     * @param type the datatype of the elements
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void gather(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        runColl(coll -> coll.gather(null, typed(buf, count, type), root));
    }

    /**
     * Starts to collect one block from each rank at the root, in place ({@code MPI_Igather}).
     *
     * @param buf at the root, has room for all blocks and holds the root's own in its place. Every other rank sends
     *     from its start
     * @param count the number of elements in one block
     * @param type the datatype of the elements
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iGather(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        return startColl(coll -> coll.gather(null, typed(buf, count, type), root));
    }

    /**
     * Collects blocks of different lengths at the root ({@code MPI_Gatherv}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks; used only at the root
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void gatherv(
            @Nullable Object sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int @Nullable [] recvcounts,
            int @Nullable [] rdispls,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        runColl(coll -> coll.gather(
                typed(sendbuf, sendcount, sendtype), varying(recvbuf, recvcounts, rdispls, recvtype), root));
    }

    /**
     * Starts to collect blocks of different lengths at the root ({@code MPI_Igatherv}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives the blocks; used only at the root
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iGatherv(
            @Nullable Object sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int @Nullable [] recvcounts,
            int @Nullable [] rdispls,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        return startColl(coll -> coll.gather(
                typed(sendbuf, sendcount, sendtype), varying(recvbuf, recvcounts, rdispls, recvtype), root));
    }

    /**
     * Collects blocks of different lengths in place, as the root ({@code MPI_Gatherv}).
     *
     * @param recvbuf receives the blocks, and holds the root's own in its place
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void gatherv(@Nullable Object recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype, int root)
            throws MPIException {
        runColl(coll -> coll.gather(null, varying(recvbuf, recvcounts, rdispls, recvtype), root));
    }

    /**
     * Starts to collect blocks of different lengths in place, as the root ({@code MPI_Igatherv}).
     *
     * @param recvbuf receives the blocks, and holds the root's own in its place
     * @param recvcounts the number of elements in each block that is received
     * @param rdispls where each block starts in {@code recvbuf}, in elements
     * @param recvtype the datatype of the elements that are received
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iGatherv(@Nullable Object recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype, int root)
            throws MPIException {
        return startColl(coll -> coll.gather(null, varying(recvbuf, recvcounts, rdispls, recvtype), root));
    }

    /**
     * Sends a block to a root that collects blocks of different lengths ({@code MPI_Gatherv}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param root the rank that collects them, which must not be this one
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void gatherv(@Nullable Object sendbuf, int sendcount, Datatype sendtype, int root) throws MPIException {
        runColl(coll -> coll.gather(typed(sendbuf, sendcount, sendtype), BlockedBuffer.ABSENT, root));
    }

    /**
     * Starts to send a block to a root that collects blocks of different lengths ({@code MPI_Igatherv}).
     *
     * @param sendbuf this rank's block
     * @param sendcount the number of elements to send
     * @param sendtype the datatype of the elements that are sent
     * @param root the rank that collects them, which must not be this one
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iGatherv(@Nullable Object sendbuf, int sendcount, Datatype sendtype, int root) throws MPIException {
        return startColl(coll -> coll.gather(typed(sendbuf, sendcount, sendtype), BlockedBuffer.ABSENT, root));
    }

    /**
     * Gives each rank one block of the root's buffer, in the order of the ranks ({@code MPI_Scatter}).
     *
     * @param sendbuf the blocks; used only at the root
     * @param sendcount the number of elements for each rank
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives this rank's block
     * @param recvcount the number of elements to receive
     * @param recvtype the datatype of the elements that are received
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void scatter(
            @Nullable Object sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        runColl(coll -> coll.scatter(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype), root));
    }

    /**
     * Starts to give each rank one block of the root's buffer, in the order of the ranks ({@code MPI_Iscatter}).
     *
     * @param sendbuf the blocks; used only at the root
     * @param sendcount the number of elements for each rank
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives this rank's block
     * @param recvcount the number of elements to receive
     * @param recvtype the datatype of the elements that are received
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iScatter(
            @Nullable Object sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        return startColl(
                coll -> coll.scatter(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype), root));
    }

    /**
     * Gives each rank one block of the root's buffer, in place ({@code MPI_Scatter}).
     *
     * @param buf holds all blocks at the root. Every other rank receives into its start
     * @param count the number of elements in one block
     * @param type the datatype of the elements
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void scatter(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        runColl(coll -> coll.scatter(typed(buf, count, type), null, root));
    }

    /**
     * Starts to give each rank one block of the root's buffer, in place ({@code MPI_Iscatter}).
     *
     * @param buf holds all blocks at the root. Every other rank receives into its start
     * @param count the number of elements in one block
     * @param type the datatype of the elements
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iScatter(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        return startColl(coll -> coll.scatter(typed(buf, count, type), null, root));
    }

    /**
     * Gives each rank a block of its own length from the root's buffer ({@code MPI_Scatterv}).
     *
     * @param sendbuf the blocks; used only at the root
     * @param sendcounts the number of elements in each block that is sent
     * @param sdispls where each block starts in {@code sendbuf}, in elements
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives this rank's block
     * @param recvcount the number of elements to receive
     * @param recvtype the datatype of the elements that are received
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void scatterv(
            @Nullable Object sendbuf,
            int @Nullable [] sendcounts,
            int @Nullable [] sdispls,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        runColl(coll -> coll.scatter(
                varying(sendbuf, sendcounts, sdispls, sendtype), typed(recvbuf, recvcount, recvtype), root));
    }

    /**
     * Starts to give each rank a block of its own length from the root's buffer ({@code MPI_Iscatterv}).
     *
     * @param sendbuf the blocks; used only at the root
     * @param sendcounts the number of elements in each block that is sent
     * @param sdispls where each block starts in {@code sendbuf}, in elements
     * @param sendtype the datatype of the elements that are sent
     * @param recvbuf receives this rank's block
     * @param recvcount the number of elements to receive
     * @param recvtype the datatype of the elements that are received
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iScatterv(
            @Nullable Object sendbuf,
            int @Nullable [] sendcounts,
            int @Nullable [] sdispls,
            @Nullable Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        return startColl(coll -> coll.scatter(
                varying(sendbuf, sendcounts, sdispls, sendtype), typed(recvbuf, recvcount, recvtype), root));
    }

    /**
     * Hands out blocks of different lengths in place, as the root ({@code MPI_Scatterv}).
     *
     * @param sendbuf the blocks, of which the root's own stays where it is
     * @param sendcounts the number of elements in each block that is sent
     * @param sdispls where each block starts in {@code sendbuf}, in elements
     * @param sendtype the datatype of the elements that are sent
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void scatterv(@Nullable Object sendbuf, int[] sendcounts, int[] sdispls, Datatype sendtype, int root)
            throws MPIException {
        runColl(coll -> coll.scatter(varying(sendbuf, sendcounts, sdispls, sendtype), null, root));
    }

    /**
     * Starts to hand out blocks of different lengths in place, as the root ({@code MPI_Iscatterv}).
     *
     * @param sendbuf the blocks, of which the root's own stays where it is
     * @param sendcounts the number of elements in each block that is sent
     * @param sdispls where each block starts in {@code sendbuf}, in elements
     * @param sendtype the datatype of the elements that are sent
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iScatterv(@Nullable Object sendbuf, int[] sendcounts, int[] sdispls, Datatype sendtype, int root)
            throws MPIException {
        return startColl(coll -> coll.scatter(varying(sendbuf, sendcounts, sdispls, sendtype), null, root));
    }

    /**
     * Receives a block from a root that hands out blocks of different lengths ({@code MPI_Scatterv}).
     *
     * @param recvbuf receives this rank's block
     * @param recvcount the number of elements to receive
     * @param recvtype the datatype of the elements that are received
     * @param root the rank that hands them out, which must not be this one
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void scatterv(@Nullable Object recvbuf, int recvcount, Datatype recvtype, int root) throws MPIException {
        runColl(coll -> coll.scatter(BlockedBuffer.ABSENT, typed(recvbuf, recvcount, recvtype), root));
    }

    /**
     * Starts to receive a block from a root that hands out blocks of different lengths ({@code MPI_Iscatterv}).
     *
     * @param recvbuf receives this rank's block
     * @param recvcount the number of elements to receive
     * @param recvtype the datatype of the elements that are received
     * @param root the rank that hands them out, which must not be this one
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iScatterv(@Nullable Object recvbuf, int recvcount, Datatype recvtype, int root) throws MPIException {
        return startColl(coll -> coll.scatter(BlockedBuffer.ABSENT, typed(recvbuf, recvcount, recvtype), root));
    }

    /** A buffer argument whose basic type the ranks must agree on. */
    static TypedBuffer typed(@Nullable Object buffer, int count, @Nullable Datatype type) {
        return new TypedBuffer(buffer, count, Datatype.geometryOf(type).typed());
    }

    static BlockedBuffer varying(
            @Nullable Object buffer, int @Nullable [] counts, int @Nullable [] displacements, @Nullable Datatype type) {
        return BlockedBuffer.varying(buffer, counts, displacements, Datatype.geometryOf(type));
    }
}
