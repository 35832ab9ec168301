package mpi;

import io.jmpi.compat.comm.Mode;
import io.jmpi.compat.data.BlockedBuffer;
import org.jspecify.annotations.Nullable;

/** The collectives of {@link Comm} in which every rank both sends and receives data. */
abstract class ExchangeCalls extends RootedCalls {
    ExchangeCalls(Errors errors) {
        super(errors);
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
