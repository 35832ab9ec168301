package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_REQUEST;

import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Pending;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A <em>persistent</em> request: a send or a receive that is prepared once and started many times. It can be started
 * again each time that it has been reported complete.
 *
 * {@snippet :
 * double[] values = new double[100];
 * Prequest receive = MPI.COMM_WORLD.recvInit(values, 100, MPI.DOUBLE, 0, 0);
 * for (int step = 0; step < 10; step++) {
 *     receive.start();
 *     receive.waitFor();
 * }
 * receive.free();
 * }
 */
public final class Prequest extends Request {
    private final CommHandle handle;
    private @Nullable Supplier<Pending> starter;

    Prequest(Errors errors, CommHandle handle, StatusMaker kind, Supplier<Pending> starter) {
        super(errors, kind, null);
        handle.retain();
        this.handle = handle;
        this.starter = starter;
    }

    /**
     * Starts the operation ({@code MPI_Start}).
     *
     * @throws MPIException if the request has been freed, its last operation is not done, or communication fails
     */
    public void start() throws MPIException {
        try {
            if (starter == null || (pending != null && !pending.isDone())) {
                throw ERR_REQUEST.error(
                        starter == null
                                ? "this request has been freed; make another"
                                : "this request is still active; wait for it before starting it again");
            }
            pending = starter.get();
        } catch (RuntimeException e) {
            throw errors.raise(e);
        } catch (Error e) {
            throw handle.stopAfter(e);
        }
    }

    /**
     * Starts several operations, in the order of the array ({@code MPI_Startall}).
     *
     * @param requests the requests to start
     * @throws MPIException if {@link #start} fails for one of them
     */
    public static void startAll(Prequest[] requests) throws MPIException {
        for (Prequest request : requests) {
            request.start();
        }
    }

    /**
     * Releases this request, so that it cannot be started again ({@code MPI_Request_free}). An operation that is under
     * way goes on.
     *
     * @throws MPIException never; Open MPI's API declares it
     */
    @Override
    public void free() throws MPIException {
        super.free();
        if (starter != null) {
            starter = null;
            handle.release();
        }
    }

    @Override
    boolean isReusable() {
        return starter != null;
    }
}
