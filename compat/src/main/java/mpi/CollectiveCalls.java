package mpi;

import io.jmpi.compat.comm.CollOps;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Mode;
import io.jmpi.compat.data.BlockedBuffer;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.compat.data.TypedBuffer;
import io.jmpi.sys.DontInline;
import org.jspecify.annotations.Nullable;

/** The collectives of {@link Comm}. Those with a root come first, and the reductions last. */
abstract class CollectiveCalls extends MessageCalls {
    CollectiveCalls(Errors errors) {
        super(errors);
    }

    public void barrier() throws MPIException {
        runColl(CollOps::barrier);
    }

    public Request iBarrier() throws MPIException {
        return startColl(CollOps::barrier);
    }

    public void bcast(@Nullable Object buf, int count, @Nullable Datatype type, int root) throws MPIException {
        runColl(coll -> coll.broadcast(typed(buf, count, type), root));
    }

    public Request iBcast(@Nullable Object buf, int count, @Nullable Datatype type, int root) throws MPIException {
        return startColl(coll -> coll.broadcast(typed(buf, count, type), root));
    }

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

    /** {@code MPI_Gather}, in place at the root. Every other rank sends from the start of its buffer. */
    public void gather(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        runColl(coll -> coll.gather(null, typed(buf, count, type), root));
    }

    public Request iGather(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        return startColl(coll -> coll.gather(null, typed(buf, count, type), root));
    }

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

    /** {@code MPI_Gatherv} at the root, in place. */
    public void gatherv(@Nullable Object recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype, int root)
            throws MPIException {
        runColl(coll -> coll.gather(null, varying(recvbuf, recvcounts, rdispls, recvtype), root));
    }

    public Request iGatherv(@Nullable Object recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype, int root)
            throws MPIException {
        return startColl(coll -> coll.gather(null, varying(recvbuf, recvcounts, rdispls, recvtype), root));
    }

    /** {@code MPI_Gatherv} at any rank but the root. */
    public void gatherv(@Nullable Object sendbuf, int sendcount, Datatype sendtype, int root) throws MPIException {
        runColl(coll -> coll.gather(typed(sendbuf, sendcount, sendtype), BlockedBuffer.ABSENT, root));
    }

    public Request iGatherv(@Nullable Object sendbuf, int sendcount, Datatype sendtype, int root) throws MPIException {
        return startColl(coll -> coll.gather(typed(sendbuf, sendcount, sendtype), BlockedBuffer.ABSENT, root));
    }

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

    /** {@code MPI_Scatter}, in place at the root. Every other rank receives into the start of its buffer. */
    public void scatter(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        runColl(coll -> coll.scatter(typed(buf, count, type), null, root));
    }

    public Request iScatter(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
        return startColl(coll -> coll.scatter(typed(buf, count, type), null, root));
    }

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

    /** {@code MPI_Scatterv} at the root, in place. */
    public void scatterv(@Nullable Object sendbuf, int[] sendcounts, int[] sdispls, Datatype sendtype, int root)
            throws MPIException {
        runColl(coll -> coll.scatter(varying(sendbuf, sendcounts, sdispls, sendtype), null, root));
    }

    public Request iScatterv(@Nullable Object sendbuf, int[] sendcounts, int[] sdispls, Datatype sendtype, int root)
            throws MPIException {
        return startColl(coll -> coll.scatter(varying(sendbuf, sendcounts, sdispls, sendtype), null, root));
    }

    /** {@code MPI_Scatterv} at any rank but the root. */
    public void scatterv(@Nullable Object recvbuf, int recvcount, Datatype recvtype, int root) throws MPIException {
        runColl(coll -> coll.scatter(BlockedBuffer.ABSENT, typed(recvbuf, recvcount, recvtype), root));
    }

    public Request iScatterv(@Nullable Object recvbuf, int recvcount, Datatype recvtype, int root) throws MPIException {
        return startColl(coll -> coll.scatter(BlockedBuffer.ABSENT, typed(recvbuf, recvcount, recvtype), root));
    }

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

    /** {@code MPI_Allgather} in place. */
    public void allGather(@Nullable Object buf, int count, Datatype type) throws MPIException {
        runColl(coll -> coll.allGather(null, typed(buf, count, type)));
    }

    public Request iAllGather(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return startColl(coll -> coll.allGather(null, typed(buf, count, type)));
    }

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

    /** {@code MPI_Allgatherv} in place. */
    public void allGatherv(@Nullable Object recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype)
            throws MPIException {
        runColl(coll -> coll.allGather(null, varying(recvbuf, recvcounts, rdispls, recvtype)));
    }

    public Request iAllGatherv(@Nullable Object recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype)
            throws MPIException {
        return startColl(coll -> coll.allGather(null, varying(recvbuf, recvcounts, rdispls, recvtype)));
    }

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

    /** {@code MPI_Alltoallw}, whose displacements are in bytes. */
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

    public void reduce(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op, int root)
            throws MPIException {
        runColl(coll -> coll.reduce(Op.operands(sendbuf, recvbuf, type, op), count, root));
    }

    public Request iReduce(
            @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op, int root)
            throws MPIException {
        return startColl(coll -> coll.reduce(Op.operands(sendbuf, recvbuf, type, op), count, root));
    }

    /** {@code MPI_Reduce} in place at the root. */
    public void reduce(@Nullable Object buf, int count, Datatype type, Op op, int root) throws MPIException {
        runColl(coll -> coll.inPlace("reduce").reduce(Op.operands(buf, buf, type, op), count, root));
    }

    public Request iReduce(@Nullable Object buf, int count, Datatype type, Op op, int root) throws MPIException {
        return startColl(coll -> coll.inPlace("reduce").reduce(Op.operands(buf, buf, type, op), count, root));
    }

    public void allReduce(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        if (!tryAllReduce(sendbuf, recvbuf, count, type, op)) {
            runColl(coll -> coll.allReduce(Op.operands(sendbuf, recvbuf, type, op), count));
        }
    }

    public Request iAllReduce(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return startColl(coll -> coll.allReduce(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /** {@code MPI_Allreduce} in place. */
    public void allReduce(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        if (!tryAllReduce(buf, buf, count, type, op)) {
            runColl(coll -> coll.inPlace("allReduce").allReduce(Op.operands(buf, buf, type, op), count));
        }
    }

    public Request iAllReduce(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return startColl(coll -> coll.inPlace("allReduce").allReduce(Op.operands(buf, buf, type, op), count));
    }

    public void reduceScatter(@Nullable Object sendbuf, @Nullable Object recvbuf, int[] counts, Datatype type, Op op)
            throws MPIException {
        runColl(coll -> coll.reduceScatter(Op.operands(sendbuf, recvbuf, type, op), counts));
    }

    public Request iReduceScatter(
            @Nullable Object sendbuf, @Nullable Object recvbuf, int[] counts, Datatype type, Op op)
            throws MPIException {
        return startColl(coll -> coll.reduceScatter(Op.operands(sendbuf, recvbuf, type, op), counts));
    }

    /** {@code MPI_Reduce_scatter} in place, which leaves the result at the start. */
    public void reduceScatter(@Nullable Object buf, int[] counts, Datatype type, Op op) throws MPIException {
        runColl(coll -> coll.inPlace("reduceScatter").reduceScatter(Op.operands(buf, buf, type, op), counts));
    }

    public Request iReduceScatter(@Nullable Object buf, int[] counts, Datatype type, Op op) throws MPIException {
        return startColl(coll -> coll.inPlace("reduceScatter").reduceScatter(Op.operands(buf, buf, type, op), counts));
    }

    public void reduceScatterBlock(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        runColl(coll -> coll.reduceScatterBlock(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    public Request iReduceScatterBlock(
            @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op) throws MPIException {
        return startColl(coll -> coll.reduceScatterBlock(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /** {@code MPI_Reduce_scatter_block} in place, which leaves the result at the start. */
    public void reduceScatterBlock(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        runColl(coll -> coll.inPlace("reduceScatterBlock").reduceScatterBlock(Op.operands(buf, buf, type, op), count));
    }

    public Request iReduceScatterBlock(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return startColl(
                coll -> coll.inPlace("reduceScatterBlock").reduceScatterBlock(Op.operands(buf, buf, type, op), count));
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

    /** A buffer argument whose basic type the ranks must agree on. */
    private static TypedBuffer typed(@Nullable Object buffer, int count, @Nullable Datatype type) {
        return new TypedBuffer(buffer, count, Datatype.geometryOf(type).typed());
    }

    private static BlockedBuffer varying(
            @Nullable Object buffer, int @Nullable [] counts, int @Nullable [] displacements, @Nullable Datatype type) {
        return BlockedBuffer.varying(buffer, counts, displacements, Datatype.geometryOf(type));
    }

    /**
     * The short way for the commonest collective: a predefined operator on ints, longs, floats or doubles, within one
     * group. Returns false for any other call, and then nothing has happened.
     */
    @DontInline
    private boolean tryAllReduce(
            @Nullable Object in, @Nullable Object out, int count, @Nullable Datatype type, @Nullable Op op) {
        CommHandle current = handle;
        io.jmpi.Datatype numbers = Datatype.geometryOf(type).numbers;
        io.jmpi.Op arithmetic = op == null ? null : op.arithmetic;
        if (current == null || current.isInter() || numbers == null || arithmetic == null || count <= 0) {
            return false;
        }
        try {
            current.communicator.allReduce(
                    BufferViewCache.values(in, count, numbers),
                    BufferViewCache.values(out, count, numbers),
                    arithmetic);
            return true;
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }
}
