package mpi;

import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** The scans of {@link Intracomm}. */
abstract class ScanCalls extends Comm {
    ScanCalls(Errors errors) {
        super(errors);
    }

    public void scan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        runColl(coll -> coll.scan(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    public Request iScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return startColl(coll -> coll.scan(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /** {@code MPI_Scan} in place. */
    public void scan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        runColl(coll -> coll.scan(Op.operands(buf, buf, type, op), count));
    }

    public Request iScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return startColl(coll -> coll.scan(Op.operands(buf, buf, type, op), count));
    }

    public void exScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        runColl(coll -> coll.exclusiveScan(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    public Request iExScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return startColl(coll -> coll.exclusiveScan(Op.operands(sendbuf, recvbuf, type, op), count));
    }

    /** {@code MPI_Exscan} in place. */
    public void exScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        runColl(coll -> coll.exclusiveScan(Op.operands(buf, buf, type, op), count));
    }

    public Request iExScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return startColl(coll -> coll.exclusiveScan(Op.operands(buf, buf, type, op), count));
    }

    // The signatures that compiled programs name. See BufferForms.

    public Request iScan(@Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return iScan((Object) sendbuf, (Object) recvbuf, count, type, op);
    }

    public Request iScan(@Nullable Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return iScan((Object) buf, count, type, op);
    }

    public Request iExScan(@Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return iExScan((Object) sendbuf, (Object) recvbuf, count, type, op);
    }

    public Request iExScan(@Nullable Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return iExScan((Object) buf, count, type, op);
    }
}
