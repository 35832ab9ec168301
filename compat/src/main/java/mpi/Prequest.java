package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_REQUEST;

import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Pending;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A send or a receive that can be started again each time it has been reported done. */
public final class Prequest extends Request {
    private final CommHandle link;
    private @Nullable Supplier<Pending> starter;

    Prequest(Errors errors, CommHandle link, Kind kind, Supplier<Pending> starter) {
        super(errors, kind, null);
        link.retain();
        this.link = link;
        this.starter = starter;
    }

    /** {@code MPI_Start}. */
    public void start() throws MPIException {
        try {
            if (starter == null || (pending != null && !pending.isDone())) {
                throw new MpiError(
                        ERR_REQUEST,
                        starter == null
                                ? "this request has been freed; make another"
                                : "this request is still active; wait for it before starting it again");
            }
            pending = starter.get();
        } catch (RuntimeException e) {
            throw errors.raise(e);
        } catch (Error e) {
            throw link.stopAfter(e);
        }
    }

    /** {@code MPI_Startall}. */
    public static void startAll(Prequest[] requests) throws MPIException {
        for (Prequest request : requests) {
            request.start();
        }
    }

    @Override
    public void free() throws MPIException {
        super.free();
        if (starter != null) {
            starter = null;
            link.release();
        }
    }

    @Override
    boolean isReusable() {
        return starter != null;
    }
}
