package mpi;

import io.jmpi.compat.comm.Mode;
import org.jspecify.annotations.Nullable;

/** The reductions of {@link Comm}. */
abstract class ReductionCalls extends ExchangeCalls {
    ReductionCalls(Errors errors) {
        super(errors);
    }

    /** {@code MPI_Reduce}. */
    public void reduce(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op, int root)
            throws MPIException {
        run(link -> link.team().reduce(Op.operands(sendbuf, recvbuf, type, op), count, root, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iReduce(
            @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op, int root)
            throws MPIException {
        return start(
                link -> link.team().reduce(Op.operands(sendbuf, recvbuf, type, op), count, root, Mode.NONBLOCKING));
    }

    /** {@code MPI_Reduce} in place at the root. */
    public void reduce(@Nullable Object buf, int count, Datatype type, Op op, int root) throws MPIException {
        run(link -> link.intraFor("reduce in place")
                .team()
                .reduce(Op.operands(buf, buf, type, op), count, root, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iReduce(@Nullable Object buf, int count, Datatype type, Op op, int root) throws MPIException {
        return start(link -> link.intraFor("reduce in place")
                .team()
                .reduce(Op.operands(buf, buf, type, op), count, root, Mode.NONBLOCKING));
    }

    /** {@code MPI_Allreduce}. */
    public void allReduce(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        run(link -> link.team().allReduce(Op.operands(sendbuf, recvbuf, type, op), count, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iAllReduce(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return start(link -> link.team().allReduce(Op.operands(sendbuf, recvbuf, type, op), count, Mode.NONBLOCKING));
    }

    /** {@code MPI_Allreduce} in place. */
    public void allReduce(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        run(link -> link.intraFor("allReduce in place")
                .team()
                .allReduce(Op.operands(buf, buf, type, op), count, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iAllReduce(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return start(link -> link.intraFor("allReduce in place")
                .team()
                .allReduce(Op.operands(buf, buf, type, op), count, Mode.NONBLOCKING));
    }

    /** {@code MPI_Reduce_scatter}. */
    public void reduceScatter(@Nullable Object sendbuf, @Nullable Object recvbuf, int[] counts, Datatype type, Op op)
            throws MPIException {
        run(link -> link.team().reduceScatter(Op.operands(sendbuf, recvbuf, type, op), counts, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iReduceScatter(
            @Nullable Object sendbuf, @Nullable Object recvbuf, int[] counts, Datatype type, Op op)
            throws MPIException {
        return start(
                link -> link.team().reduceScatter(Op.operands(sendbuf, recvbuf, type, op), counts, Mode.NONBLOCKING));
    }

    /** {@code MPI_Reduce_scatter} in place, which leaves the result at the start. */
    public void reduceScatter(@Nullable Object buf, int[] counts, Datatype type, Op op) throws MPIException {
        run(link -> link.intraFor("reduceScatter in place")
                .team()
                .reduceScatter(Op.operands(buf, buf, type, op), counts, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iReduceScatter(@Nullable Object buf, int[] counts, Datatype type, Op op) throws MPIException {
        return start(link -> link.intraFor("reduceScatter in place")
                .team()
                .reduceScatter(Op.operands(buf, buf, type, op), counts, Mode.NONBLOCKING));
    }

    /** {@code MPI_Reduce_scatter_block}. */
    public void reduceScatterBlock(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        run(link -> link.team().reduceScatterBlock(Op.operands(sendbuf, recvbuf, type, op), count, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iReduceScatterBlock(
            @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op) throws MPIException {
        return start(link ->
                link.team().reduceScatterBlock(Op.operands(sendbuf, recvbuf, type, op), count, Mode.NONBLOCKING));
    }

    /** {@code MPI_Reduce_scatter_block} in place, which leaves the result at the start. */
    public void reduceScatterBlock(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        run(link -> link.intraFor("reduceScatterBlock in place")
                .team()
                .reduceScatterBlock(Op.operands(buf, buf, type, op), count, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iReduceScatterBlock(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return start(link -> link.intraFor("reduceScatterBlock in place")
                .team()
                .reduceScatterBlock(Op.operands(buf, buf, type, op), count, Mode.NONBLOCKING));
    }
}
