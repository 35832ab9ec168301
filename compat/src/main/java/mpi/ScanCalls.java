package mpi;

import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** The scans of {@link Intracomm}. */
abstract class ScanCalls extends Comm {
    ScanCalls(Errors errors) {
        super(errors);
    }

    /**
     * Combines the values of this rank and all lower ranks ({@code MPI_Scan}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives the result
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void scan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        runColl(coll -> coll.scan(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /**
     * Starts to combine the values of this rank and all lower ranks ({@code MPI_Iscan}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives the result
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return startColl(coll -> coll.scan(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /**
     * Combines the values of this rank and all lower ranks, in place ({@code MPI_Scan}).
     *
     * @param buf this rank's values, which the result replaces
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void scan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        runColl(coll -> coll.scan(Op.operands(buf, buf, type, op), count));
    }

    /**
     * Starts to combine the values of this rank and all lower ranks, in place ({@code MPI_Iscan}).
     *
     * @param buf this rank's values, which the result replaces
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return startColl(coll -> coll.scan(Op.operands(buf, buf, type, op), count));
    }

    /**
     * Combines the values of all lower ranks ({@code MPI_Exscan}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives the result, which is undefined at rank 0
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void exScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        runColl(coll -> coll.exclusiveScan(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /**
     * Starts to combine the values of all lower ranks ({@code MPI_Iexscan}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives the result, which is undefined at rank 0
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iExScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return startColl(coll -> coll.exclusiveScan(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /**
     * Combines the values of all lower ranks, in place ({@code MPI_Exscan}).
     *
     * @param buf this rank's values, which the result replaces. The result is undefined at rank 0
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public void exScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        runColl(coll -> coll.exclusiveScan(Op.operands(buf, buf, type, op), count));
    }

    /**
     * Starts to combine the values of all lower ranks, in place ({@code MPI_Iexscan}).
     *
     * @param buf this rank's values, which the result replaces. The result is undefined at rank 0
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iExScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return startColl(coll -> coll.exclusiveScan(Op.operands(buf, buf, type, op), count));
    }

    // The signatures that compiled programs name. See BufferForms.

    /**
     * Starts to combine the values of this rank and all lower ranks ({@code MPI_Iscan}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives the result
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iScan(@Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return iScan((Object) sendbuf, (Object) recvbuf, count, type, op);
    }

    /**
     * Starts to combine the values of this rank and all lower ranks, in place ({@code MPI_Iscan}).
     *
     * @param buf this rank's values, which the result replaces
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iScan(@Nullable Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return iScan((Object) buf, count, type, op);
    }

    /**
     * Starts to combine the values of all lower ranks ({@code MPI_Iexscan}).
     *
     * @param sendbuf this rank's values
     * @param recvbuf receives the result, which is undefined at rank 0
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iExScan(@Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return iExScan((Object) sendbuf, (Object) recvbuf, count, type, op);
    }

    /**
     * Starts to combine the values of all lower ranks, in place ({@code MPI_Iexscan}).
     *
     * @param buf this rank's values, which the result replaces. The result is undefined at rank 0
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @return the request to wait for before you touch the buffers
     * @throws MPIException if an argument is not valid, the ranks disagree, or communication fails
     */
    public Request iExScan(@Nullable Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return iExScan((Object) buf, count, type, op);
    }
}
