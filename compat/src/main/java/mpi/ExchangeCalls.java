package mpi;

import io.jmpi.compat.comm.Mode;
import io.jmpi.compat.data.BlockedBuffer;
import org.jspecify.annotations.Nullable;

/** The collectives of {@link Comm} in which every rank both sends and receives data. */
abstract class ExchangeCalls extends RootedCalls {
    ExchangeCalls(Errors errors) {
        super(errors);
    }

    /** {@code MPI_Allgather}. */
    public void allGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        run(link -> link.team()
                .allGather(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype), Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iAllGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return start(link -> link.team()
                .allGather(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype), Mode.NONBLOCKING));
    }

    /** {@code MPI_Allgather} in place. */
    public void allGather(@Nullable Object buf, int count, Datatype type) throws MPIException {
        run(link -> link.team().allGather(null, typed(buf, count, type), Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iAllGather(@Nullable Object buf, int count, Datatype type) throws MPIException {
        return start(link -> link.team().allGather(null, typed(buf, count, type), Mode.NONBLOCKING));
    }

    /** {@code MPI_Allgatherv}. */
    public void allGatherv(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        run(link -> link.team()
                .allGather(
                        typed(sendbuf, sendcount, sendtype),
                        varying(recvbuf, recvcounts, rdispls, recvtype),
                        Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iAllGatherv(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        return start(link -> link.team()
                .allGather(
                        typed(sendbuf, sendcount, sendtype),
                        varying(recvbuf, recvcounts, rdispls, recvtype),
                        Mode.NONBLOCKING));
    }

    /** {@code MPI_Allgatherv} in place. */
    public void allGatherv(@Nullable Object recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype)
            throws MPIException {
        run(link -> link.team().allGather(null, varying(recvbuf, recvcounts, rdispls, recvtype), Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iAllGatherv(@Nullable Object recvbuf, int[] recvcounts, int[] rdispls, Datatype recvtype)
            throws MPIException {
        return start(
                link -> link.team().allGather(null, varying(recvbuf, recvcounts, rdispls, recvtype), Mode.NONBLOCKING));
    }

    /** {@code MPI_Alltoall}. */
    public void allToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        run(link -> link.team()
                .allToAll(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype), Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iAllToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return start(link -> link.team()
                .allToAll(typed(sendbuf, sendcount, sendtype), typed(recvbuf, recvcount, recvtype), Mode.NONBLOCKING));
    }

    /** {@code MPI_Alltoallv}. */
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
        run(link -> link.team()
                .allToAll(
                        varying(sendbuf, sendcounts, sdispls, sendtype),
                        varying(recvbuf, recvcounts, rdispls, recvtype),
                        Mode.BLOCKING));
    }

    /** The same, without blocking. */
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
        return start(link -> link.team()
                .allToAll(
                        varying(sendbuf, sendcounts, sdispls, sendtype),
                        varying(recvbuf, recvcounts, rdispls, recvtype),
                        Mode.NONBLOCKING));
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
        run(link -> link.team()
                .allToAll(
                        mixed(sendbuf, sendcounts, sdispls, sendtypes),
                        mixed(recvbuf, recvcounts, rdispls, recvtypes),
                        Mode.BLOCKING));
    }

    /** The same, without blocking. */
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
        return start(link -> link.team()
                .allToAll(
                        mixed(sendbuf, sendcounts, sdispls, sendtypes),
                        mixed(recvbuf, recvcounts, rdispls, recvtypes),
                        Mode.NONBLOCKING));
    }

    /** {@code MPI_Neighbor_allgather}. */
    public void neighborAllGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        run(link -> link.neighborhood()
                .exchange(
                        "neighborAllGather",
                        typed(sendbuf, sendcount, sendtype).repeated(),
                        typed(recvbuf, recvcount, recvtype),
                        Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iNeighborAllGather(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return start(link -> link.neighborhood()
                .exchange(
                        "neighborAllGather",
                        typed(sendbuf, sendcount, sendtype).repeated(),
                        typed(recvbuf, recvcount, recvtype),
                        Mode.NONBLOCKING));
    }

    /** {@code MPI_Neighbor_allgatherv}. */
    public void neighborAllGatherv(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        run(link -> link.neighborhood()
                .exchange(
                        "neighborAllGatherv",
                        typed(sendbuf, sendcount, sendtype).repeated(),
                        varying(recvbuf, recvcounts, rdispls, recvtype),
                        Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iNeighborAllGatherv(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int[] recvcounts,
            int[] rdispls,
            Datatype recvtype)
            throws MPIException {
        return start(link -> link.neighborhood()
                .exchange(
                        "neighborAllGatherv",
                        typed(sendbuf, sendcount, sendtype).repeated(),
                        varying(recvbuf, recvcounts, rdispls, recvtype),
                        Mode.NONBLOCKING));
    }

    /** {@code MPI_Neighbor_alltoall}. */
    public void neighborAllToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        run(link -> link.neighborhood()
                .exchange(
                        "neighborAllToAll",
                        typed(sendbuf, sendcount, sendtype),
                        typed(recvbuf, recvcount, recvtype),
                        Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iNeighborAllToAll(
            @Nullable Object sendbuf,
            int sendcount,
            Datatype sendtype,
            @Nullable Object recvbuf,
            int recvcount,
            Datatype recvtype)
            throws MPIException {
        return start(link -> link.neighborhood()
                .exchange(
                        "neighborAllToAll",
                        typed(sendbuf, sendcount, sendtype),
                        typed(recvbuf, recvcount, recvtype),
                        Mode.NONBLOCKING));
    }

    /** {@code MPI_Neighbor_alltoallv}. */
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
        run(link -> link.neighborhood()
                .exchange(
                        "neighborAllToAllv",
                        varying(sendbuf, sendcounts, sdispls, sendtype),
                        varying(recvbuf, recvcounts, rdispls, recvtype),
                        Mode.BLOCKING));
    }

    /** The same, without blocking. */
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
        return start(link -> link.neighborhood()
                .exchange(
                        "neighborAllToAllv",
                        varying(sendbuf, sendcounts, sdispls, sendtype),
                        varying(recvbuf, recvcounts, rdispls, recvtype),
                        Mode.NONBLOCKING));
    }

    private static BlockedBuffer mixed(@Nullable Object buffer, int[] counts, int[] displacements, Datatype[] types) {
        return BlockedBuffer.mixed(buffer, counts, displacements, rank -> Datatype.shapeOf(types[rank]));
    }
}
