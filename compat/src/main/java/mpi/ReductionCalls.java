package mpi;

import org.jspecify.annotations.Nullable;

/** The reductions of {@link Comm}. */
abstract class ReductionCalls extends ExchangeCalls {
    ReductionCalls(Errors errors) {
        super(errors);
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
        runColl(coll -> coll.allReduce(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    public Request iAllReduce(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return startColl(coll -> coll.allReduce(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /** {@code MPI_Allreduce} in place. */
    public void allReduce(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        runColl(coll -> coll.inPlace("allReduce").allReduce(Op.operands(buf, buf, type, op), count));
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
}
