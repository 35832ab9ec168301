package mpi;

import io.jmpi.compat.comm.Mode;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** The scans of {@link Intracomm}. */
abstract class ScanCalls extends Comm {
    ScanCalls(Errors errors) {
        super(errors);
    }

    /** {@code MPI_Scan}. */
    public void scan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        run(link -> link.team().scan(Op.operands(sendbuf, recvbuf, type, op), count, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return start(link -> link.team().scan(Op.operands(sendbuf, recvbuf, type, op), count, Mode.NONBLOCKING));
    }

    /** {@code MPI_Scan} in place. */
    public void scan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        run(link -> link.intraFor("scan in place").team().scan(Op.operands(buf, buf, type, op), count, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return start(link ->
                link.intraFor("scan in place").team().scan(Op.operands(buf, buf, type, op), count, Mode.NONBLOCKING));
    }

    /** {@code MPI_Exscan}. */
    public void exScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        run(link -> link.team().exclusiveScan(Op.operands(sendbuf, recvbuf, type, op), count, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iExScan(@Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
            throws MPIException {
        return start(
                link -> link.team().exclusiveScan(Op.operands(sendbuf, recvbuf, type, op), count, Mode.NONBLOCKING));
    }

    /** {@code MPI_Exscan} in place. */
    public void exScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        run(link -> link.intraFor("exScan in place")
                .team()
                .exclusiveScan(Op.operands(buf, buf, type, op), count, Mode.BLOCKING));
    }

    /** The same, without blocking. */
    public Request iExScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
        return start(link -> link.intraFor("exScan in place")
                .team()
                .exclusiveScan(Op.operands(buf, buf, type, op), count, Mode.NONBLOCKING));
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
