package mpi;

import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.sys.DontInline;
import org.jspecify.annotations.Nullable;

/** The reductions of {@link Comm}. */
abstract class ReductionCalls extends CollectiveCalls {
    ReductionCalls(Errors errors) {
        super(errors);
    }

    /**
     * Combines the ranks' values element by element, with the result at the root ({@code MPI_Reduce}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives the result; used only at the root
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void reduce(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op, int root)
            throws MPIException {
        runColl(coll -> coll.reduce(Op.operands(sendbuf, recvbuf, type, op), count, root));
    }

    /**
     * Starts to combine the ranks' values element by element, with the result at the root ({@code MPI_Ireduce}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives the result; used only at the root
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iReduce(
            @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op, int root)
            throws MPIException {
        return startColl(coll -> coll.reduce(Op.operands(sendbuf, recvbuf, type, op), count, root));
    }

    /**
     * Combines the ranks' values in place, with the result at the root ({@code MPI_Reduce}).
     *
     * @param buf this rank's values, which the result replaces at the root
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @param root the rank of the root, which all ranks must name alike
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void reduce(@Nullable Object buf, int count, Datatype type, Op op, int root) throws MPIException {
        runColl(coll -> coll.inPlace("reduce").reduce(Op.operands(buf, buf, type, op), count, root));
    }

    /**
     * Starts to combine the ranks' values in place, with the result at the root ({@code MPI_Ireduce}).
     *
     * @param buf this rank's values, which the result replaces at the root
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @param root the rank of the root, which all ranks must name alike
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iReduce(@Nullable Object buf, int count, Datatype type, Op op, int root) throws MPIException {
        return startColl(coll -> coll.inPlace("reduce").reduce(Op.operands(buf, buf, type, op), count, root));
    }

    /**
     * Combines the ranks' values element by element, with the result at all ranks ({@code MPI_Allreduce}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives the result
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void allReduce(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        if (!tryAllReduce(sendbuf, recvbuf, count, type, op)) {
            runColl(coll -> coll.allReduce(Op.operands(sendbuf, recvbuf, type, op), count));
        }
    }

    /**
     * Starts to combine the ranks' values element by element, with the result at all ranks ({@code MPI_Iallreduce}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives the result
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iAllReduce(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return startColl(coll -> coll.allReduce(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /**
     * Combines the ranks' values in place, with the result at all ranks ({@code MPI_Allreduce}).
     *
     * @param buf this rank's values, which the result replaces
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void allReduce(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        if (!tryAllReduce(buf, buf, count, type, op)) {
            runColl(coll -> coll.inPlace("allReduce").allReduce(Op.operands(buf, buf, type, op), count));
        }
    }

    /**
     * Starts to combine the ranks' values in place, with the result at all ranks ({@code MPI_Iallreduce}).
     *
     * @param buf this rank's values, which the result replaces
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iAllReduce(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return startColl(coll -> coll.inPlace("allReduce").allReduce(Op.operands(buf, buf, type, op), count));
    }

    /**
     * Combines the ranks' values, and gives each rank its own block of the result ({@code MPI_Reduce_scatter}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives this rank's block
     * @param counts the number of elements in each rank's block
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void reduceScatter(@Nullable Object sendbuf, @Nullable Object recvbuf, int[] counts, Datatype type, Op op)
            throws MPIException {
        runColl(coll -> coll.reduceScatter(Op.operands(sendbuf, recvbuf, type, op), counts));
    }

    /**
     * Starts to combine the ranks' values, and give each rank its own block of the result
     * ({@code MPI_Ireduce_scatter}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives this rank's block
     * @param counts the number of elements in each rank's block
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iReduceScatter(
            @Nullable Object sendbuf, @Nullable Object recvbuf, int[] counts, Datatype type, Op op)
            throws MPIException {
        return startColl(coll -> coll.reduceScatter(Op.operands(sendbuf, recvbuf, type, op), counts));
    }

    /**
     * Combines the ranks' values in place, and gives each rank its own block of the result
     * ({@code MPI_Reduce_scatter}).
     *
     * @param buf this rank's values; receives this rank's block at its start
     * @param counts the number of elements in each rank's block
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void reduceScatter(@Nullable Object buf, int[] counts, Datatype type, Op op) throws MPIException {
        runColl(coll -> coll.inPlace("reduceScatter").reduceScatter(Op.operands(buf, buf, type, op), counts));
    }

    /**
     * Starts to combine the ranks' values in place, and give each rank its own block of the result
     * ({@code MPI_Ireduce_scatter}).
     *
     * @param buf this rank's values; receives this rank's block at its start
     * @param counts the number of elements in each rank's block
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iReduceScatter(@Nullable Object buf, int[] counts, Datatype type, Op op) throws MPIException {
        return startColl(coll -> coll.inPlace("reduceScatter").reduceScatter(Op.operands(buf, buf, type, op), counts));
    }

    /**
     * Combines the ranks' values, and gives each rank an equal block of the result ({@code MPI_Reduce_scatter_block}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives this rank's block
     * @param count the number of elements in one block
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void reduceScatterBlock(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        runColl(coll -> coll.reduceScatterBlock(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /**
     * Starts to combine the ranks' values, and give each rank an equal block of the result
     * ({@code MPI_Ireduce_scatter_block}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives this rank's block
     * @param count the number of elements in one block
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iReduceScatterBlock(
            @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op) throws MPIException {
        return startColl(coll -> coll.reduceScatterBlock(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /**
     * Combines the ranks' values in place, and gives each rank an equal block of the result
     * ({@code MPI_Reduce_scatter_block}).
     *
     * @param buf this rank's values; receives this rank's block at its start
     * @param count the number of elements in one block
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void reduceScatterBlock(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        runColl(coll -> coll.inPlace("reduceScatterBlock").reduceScatterBlock(Op.operands(buf, buf, type, op), count));
    }

    /**
     * Starts to combine the ranks' values in place, and give each rank an equal block of the result
     * ({@code MPI_Ireduce_scatter_block}).
     *
     * @param buf this rank's values; receives this rank's block at its start
     * @param count the number of elements in one block
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iReduceScatterBlock(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return startColl(
                coll -> coll.inPlace("reduceScatterBlock").reduceScatterBlock(Op.operands(buf, buf, type, op), count));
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
