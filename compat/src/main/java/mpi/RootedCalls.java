package mpi;

import io.jmpi.compat.comm.CollOps;
import io.jmpi.compat.data.BlockedBuffer;
import io.jmpi.compat.data.TypedBuffer;
import org.jspecify.annotations.Nullable;

/** The collectives of {@link Comm} that move data to or from a root, and its barrier. */
abstract class RootedCalls extends MessageCalls {
    RootedCalls(Errors errors) {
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

    /** A buffer argument whose basic type the ranks must agree on. */
    static TypedBuffer typed(@Nullable Object buffer, int count, @Nullable Datatype type) {
        return new TypedBuffer(buffer, count, Datatype.geometryOf(type).typed());
    }
}
