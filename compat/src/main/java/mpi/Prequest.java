package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_REQUEST;

import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Pending;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A send or a receive that can be started again each time it has been reported done. */
public final class Prequest extends Request {
    private final CommHandle handle;
    private @Nullable Supplier<Pending> starter;

    Prequest(Errors errors, CommHandle handle, StatusMaker kind, Supplier<Pending> starter) {
        super(errors, kind, null);
        handle.retain();
        this.handle = handle;
        this.starter = starter;
    }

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
            handle.release();
        }
    }

    @Override
    boolean isReusable() {
        return starter != null;
    }
}
