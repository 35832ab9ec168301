package mpi;

import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * The calls of {@link Comm} for which Open MPI takes only a {@link Buffer}. Compiled programs name these signatures.
 * Each calls the overload that takes any buffer, including an array.
 */
abstract class BufferForms extends ReductionCalls {
    BufferForms(Errors errors) {
        super(errors);
    }

    /** Starts to send a message, as {@code send} does ({@code MPI_Isend}). */
    public Request iSend(@Nullable Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return iSend((Object) buf, count, type, dest, tag);
    }

    /** Starts to send a copy of a message, as {@code bSend} does ({@code MPI_Ibsend}). */
    public Request ibSend(@Nullable Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return ibSend((Object) buf, count, type, dest, tag);
    }

    /** Starts a send that is complete only once the other rank has started to receive it ({@code MPI_Issend}). */
    public Request isSend(@Nullable Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return isSend((Object) buf, count, type, dest, tag);
    }

    /**
     * Starts to send a message whose receive has been started already ({@code MPI_Irsend}). In jmpi it is the same as
     * {@code iSend}.
     */
    public Request irSend(@Nullable Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return irSend((Object) buf, count, type, dest, tag);
    }

    /** Starts to receive a message ({@code MPI_Irecv}). */
    public Request iRecv(@Nullable Buffer buf, int count, Datatype type, int source, int tag) throws MPIException {
        return iRecv((Object) buf, count, type, source, tag);
    }

    /** Prepares a {@code send} that can be started many times ({@code MPI_Send_init}). */
    public Prequest sendInit(@Nullable Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return sendInit((Object) buf, count, type, dest, tag);
    }

    /** Prepares a {@code bSend} that can be started many times ({@code MPI_Bsend_init}). */
    public Prequest bSendInit(@Nullable Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return bSendInit((Object) buf, count, type, dest, tag);
    }

    /** Prepares an {@code sSend} that can be started many times ({@code MPI_Ssend_init}). */
    public Prequest sSendInit(@Nullable Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return sSendInit((Object) buf, count, type, dest, tag);
    }

    /** Prepares an {@code rSend} that can be started many times ({@code MPI_Rsend_init}). */
    public Prequest rSendInit(@Nullable Buffer buf, int count, Datatype type, int dest, int tag) throws MPIException {
        return rSendInit((Object) buf, count, type, dest, tag);
    }

    /** Prepares a {@code recv} that can be started many times ({@code MPI_Recv_init}). */
    public Prequest recvInit(@Nullable Buffer buf, int count, Datatype type, int source, int tag) throws MPIException {
        return recvInit((Object) buf, count, type, source, tag);
    }

    /** Starts to copy the root's values to all ranks ({@code MPI_Ibcast}). */
    public Request iBcast(@Nullable Buffer buf, int count, @Nullable Datatype type, int root) throws MPIException {
        return iBcast((Object) buf, count, type, root);
    }

    /** Starts to collect one block from each rank at the root, in the order of the ranks ({@code MPI_Igather}). */
    public Request iGather(
            @Nullable Buffer sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        return iGather((Object) sendbuf, sendcount, sendtype, (Object) recvbuf, recvcount, recvtype, root);
    }

    /** Starts to collect one block from each rank at the root, in place ({@code MPI_Igather}). */
    public Request iGather(@Nullable Buffer buf, int count, Datatype type, int root) throws MPIException {
        return iGather((Object) buf, count, type, root);
    }

    /** Starts to collect blocks of different lengths at the root ({@code MPI_Igatherv}). */
    public Request iGatherv(
            @Nullable Buffer sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Buffer recvbuf,
            int @Nullable [] recvcounts,
            int @Nullable [] rdispls,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        return iGatherv((Object) sendbuf, sendcount, sendtype, (Object) recvbuf, recvcounts, rdispls, recvtype, root);
    }

    /** Starts to collect blocks of different lengths in place, as the root ({@code MPI_Igatherv}). */
    public Request iGatherv(@Nullable Buffer recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype, int root)
            throws MPIException {
        return iGatherv((Object) recvbuf, recvcounts, rdispls, recvtype, root);
    }

    /** Starts to send a block to a root that collects blocks of different lengths ({@code MPI_Igatherv}). */
    public Request iGatherv(@Nullable Buffer sendbuf, int sendcount, Datatype sendtype, int root) throws MPIException {
        return iGatherv((Object) sendbuf, sendcount, sendtype, root);
    }

    /** Starts to give each rank one block of the root's buffer, in the order of the ranks ({@code MPI_Iscatter}). */
    public Request iScatter(
            @Nullable Buffer sendbuf,
            int sendcount,
            @Nullable Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        return iScatter((Object) sendbuf, sendcount, sendtype, (Object) recvbuf, recvcount, recvtype, root);
    }

    /** Starts to give each rank one block of the root's buffer, in place ({@code MPI_Iscatter}). */
    public Request iScatter(@Nullable Buffer buf, int count, Datatype type, int root) throws MPIException {
        return iScatter((Object) buf, count, type, root);
    }

    /** Starts to give each rank a block of its own length from the root's buffer ({@code MPI_Iscatterv}). */
    public Request iScatterv(
            @Nullable Buffer sendbuf,
            int @Nullable [] sendcounts,
            int @Nullable [] sdispls,
            @Nullable Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            @Nullable Datatype recvtype,
            int root)
            throws MPIException {
        return iScatterv((Object) sendbuf, sendcounts, sdispls, sendtype, (Object) recvbuf, recvcount, recvtype, root);
    }

    /** Starts to hand out blocks of different lengths in place, as the root ({@code MPI_Iscatterv}). */
    public Request iScatterv(@Nullable Buffer sendbuf, int[] sendcounts, int[] sdispls, Datatype sendtype, int root)
            throws MPIException {
        return iScatterv((Object) sendbuf, sendcounts, sdispls, sendtype, root);
    }

    /** Starts to receive a block from a root that hands out blocks of different lengths ({@code MPI_Iscatterv}). */
    public Request iScatterv(@Nullable Buffer recvbuf, int recvcount, Datatype recvtype, int root) throws MPIException {
        return iScatterv((Object) recvbuf, recvcount, recvtype, root);
    }

    /** Starts to give all ranks the block of every rank, in the order of the ranks ({@code MPI_Iallgather}). */
    public Request iAllGather(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return iAllGather((Object) sendbuf, sendcount, sendtype, (Object) recvbuf, recvcount, recvtype);
    }

    /** Starts to give all ranks the block of every rank, in place ({@code MPI_Iallgather}). */
    public Request iAllGather(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
        return iAllGather((Object) buf, count, type);
    }

    /** Starts to give all ranks the block of every rank, with blocks of different lengths ({@code MPI_Iallgatherv}). */
    public Request iAllGatherv(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        return iAllGatherv((Object) sendbuf, sendcount, sendtype, (Object) recvbuf, recvcounts, rdispls, recvtype);
    }

    /** Starts to give all ranks every block in place, with blocks of different lengths ({@code MPI_Iallgatherv}). */
    public Request iAllGatherv(@Nullable Buffer recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype)
            throws MPIException {
        return iAllGatherv((Object) recvbuf, recvcounts, rdispls, recvtype);
    }

    /** Starts to send a separate block from every rank to every rank ({@code MPI_Ialltoall}). */
    public Request iAllToAll(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return iAllToAll((Object) sendbuf, sendcount, sendtype, (Object) recvbuf, recvcount, recvtype);
    }

    /** Starts to send a block of its own length from every rank to every rank ({@code MPI_Ialltoallv}). */
    public Request iAllToAllv(
            @Nullable Buffer sendbuf,
            int[] sendcounts,
            int[] sdispls,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        return iAllToAllv(
                (Object) sendbuf, sendcounts, sdispls, sendtype, (Object) recvbuf, recvcounts, rdispls, recvtype);
    }

    /** Starts to send a block of its own length and datatype from every rank to every rank ({@code MPI_Ialltoallw}). */
    public Request iAllToAllw(
            @Nullable Buffer sendbuf,
            int[] sendcounts,
            int[] sdispls,
            Datatype[] sendtypes,
            @Nullable Buffer recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype[] recvtypes)
            throws MPIException {
        return iAllToAllw(
                (Object) sendbuf, sendcounts, sdispls, sendtypes, (Object) recvbuf, recvcounts, rdispls, recvtypes);
    }

    /**
     * Starts to send one block to all neighbours in a grid or graph, and receive one from each
     * ({@code MPI_Ineighbor_allgather}).
     */
    public Request iNeighborAllGather(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return iNeighborAllGather((Object) sendbuf, sendcount, sendtype, (Object) recvbuf, recvcount, recvtype);
    }

    /**
     * Starts to send one block to all neighbours, and receive one of its own length from each
     * ({@code MPI_Ineighbor_allgatherv}).
     */
    public Request iNeighborAllGatherv(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        return iNeighborAllGatherv(
                (Object) sendbuf, sendcount, sendtype, (Object) recvbuf, recvcounts, rdispls, recvtype);
    }

    /** Starts to exchange a separate block with each neighbour in a grid or graph ({@code MPI_Ineighbor_alltoall}). */
    public Request iNeighborAllToAll(
            @Nullable Buffer sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return iNeighborAllToAll((Object) sendbuf, sendcount, sendtype, (Object) recvbuf, recvcount, recvtype);
    }

    /** Starts to exchange a block of its own length with each neighbour ({@code MPI_Ineighbor_alltoallv}). */
    public Request iNeighborAllToAllv(
            @Nullable Buffer sendbuf,
            int[] sendcounts,
            int[] sdispls,
            Datatype sendtype,
            @Nullable Buffer recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        return iNeighborAllToAllv(
                (Object) sendbuf, sendcounts, sdispls, sendtype, (Object) recvbuf, recvcounts, rdispls, recvtype);
    }

    /** Sends a block of its own length and datatype from every rank to every rank ({@code MPI_Alltoallw}). */
    public void allToAllw(
            @Nullable Buffer sendbuf,
            int[] sendcounts,
            int[] sdispls,
            Datatype[] sendtypes,
            @Nullable Buffer recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype[] recvtypes)
            throws MPIException {
        allToAllw((Object) sendbuf, sendcounts, sdispls, sendtypes, (Object) recvbuf, recvcounts, rdispls, recvtypes);
    }

    /** Starts to combine the ranks' values element by element, with the result at the root ({@code MPI_Ireduce}). */
    public Request iReduce(
            @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op, int root)
            throws MPIException {
        return iReduce((Object) sendbuf, (Object) recvbuf, count, type, op, root);
    }

    /** Starts to combine the ranks' values in place, with the result at the root ({@code MPI_Ireduce}). */
    public Request iReduce(@Nullable Buffer buf, int count, Datatype type, Op op, int root) throws MPIException {
        return iReduce((Object) buf, count, type, op, root);
    }

    /**
     * Starts to combine the ranks' values element by element, with the result at all ranks ({@code MPI_Iallreduce}).
     */
    public Request iAllReduce(@Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return iAllReduce((Object) sendbuf, (Object) recvbuf, count, type, op);
    }

    /** Starts to combine the ranks' values in place, with the result at all ranks ({@code MPI_Iallreduce}). */
    public Request iAllReduce(@Nullable Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return iAllReduce((Object) buf, count, type, op);
    }

    /**
     * Starts to combine the ranks' values, and give each rank its own block of the result
     * ({@code MPI_Ireduce_scatter}).
     */
    public Request iReduceScatter(
            @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int[] counts, Datatype type, Op op)
            throws MPIException {
        return iReduceScatter((Object) sendbuf, (Object) recvbuf, counts, type, op);
    }

    /**
     * Starts to combine the ranks' values in place, and give each rank its own block of the result
     * ({@code MPI_Ireduce_scatter}).
     */
    public Request iReduceScatter(@Nullable Buffer buf, int[] counts, Datatype type, Op op) throws MPIException {
        return iReduceScatter((Object) buf, counts, type, op);
    }

    /**
     * Starts to combine the ranks' values, and give each rank an equal block of the result
     * ({@code MPI_Ireduce_scatter_block}).
     */
    public Request iReduceScatterBlock(
            @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op) throws MPIException {
        return iReduceScatterBlock((Object) sendbuf, (Object) recvbuf, count, type, op);
    }

    /**
     * Starts to combine the ranks' values in place, and give each rank an equal block of the result
     * ({@code MPI_Ireduce_scatter_block}).
     */
    public Request iReduceScatterBlock(@Nullable Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return iReduceScatterBlock((Object) buf, count, type, op);
    }
}
