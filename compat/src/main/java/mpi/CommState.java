package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_COMM;

import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CollOps;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Mode;
import io.jmpi.compat.comm.Pending;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import mpi.Request.StatusMaker;
import org.jspecify.annotations.Nullable;

/**
 * The state of a {@link Comm}, and the methods that run its calls under its error handler. The calls are spread over a
 * chain of package-private superclasses, by topic. They are not final, so that the compiler adds bridge methods for
 * them to the public class, where reflection needs them.
 */
abstract class CommState {
    static final Attributes.Keys KEYS = new Attributes.Keys();

    final Errors errors;
    final Attributes attributes = new Attributes(KEYS);

    /** Null in a null communicator, and until {@link #duplication} is done. */
    @Nullable
    CommHandle handle;

    /** The request of the {@code iDup} that made this communicator. */
    @Nullable
    Request duplication;

    CommState(Errors errors) {
        this.errors = errors;
    }

    static CommHandle handleOf(@Nullable Comm comm) {
        if (comm == null) {
            throw unusable();
        }
        return comm.handle();
    }

    final CommHandle handle() {
        CommHandle current = handle;
        return current != null ? current : awaitHandle();
    }

    final void predefine(@Nullable CommHandle predefined, String name) {
        handle = predefined;
        attributes.rename(name);
    }

    final <T extends @Nullable Object> T query(Function<CommHandle, T> body) throws MPIException {
        try {
            return body.apply(handle());
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    final void run(Consumer<CommHandle> body) throws MPIException {
        CommHandle current = null;
        try {
            current = handle();
            body.accept(current);
        } catch (RuntimeException e) {
            throw errors.raise(e);
        } catch (Error e) {
            throw current == null ? e : current.stopAfter(e);
        }
    }

    /** As {@link #run}. It does not call that, since a second lambda would slow short collectives down. */
    final void runColl(Consumer<CollOps> body) throws MPIException {
        CommHandle current = null;
        try {
            current = handle();
            body.accept(current.coll(Mode.BLOCKING));
        } catch (RuntimeException e) {
            throw errors.raise(e);
        } catch (Error e) {
            throw current == null ? e : current.stopAfter(e);
        }
    }

    final Request startColl(Function<CollOps, Pending> body) throws MPIException {
        return start(handle -> body.apply(handle.coll(Mode.NONBLOCKING)));
    }

    /** Starts an operation whose status has no source. */
    final Request start(Function<CommHandle, Pending> body) throws MPIException {
        return start(_ -> StatusMaker.OTHER, body);
    }

    final Request start(Function<CommHandle, StatusMaker> kind, Function<CommHandle, Pending> body)
            throws MPIException {
        CommHandle current = null;
        try {
            current = handle();
            return new Request(errors, kind.apply(current), body.apply(current));
        } catch (RuntimeException e) {
            throw errors.raise(e);
        } catch (Error e) {
            throw current == null ? e : current.stopAfter(e);
        }
    }

    /** Returns null if a probe has found nothing. */
    final @Nullable Status poll(Function<CommHandle, Optional<Status>> probe) throws MPIException {
        Optional<Status> found = query(probe);
        if (found.isEmpty()) {
            errors.run(() -> Session.universe().idle());
        }
        return found.orElse(null);
    }

    private CommHandle awaitHandle() {
        var _ = Session.current();
        if (duplication != null) {
            duplication.finish();
        }
        if (handle == null) {
            throw unusable();
        }
        return handle;
    }

    private static MpiError unusable() {
        return ERR_COMM.error("the communicator is null or has been freed; ask isNull first");
    }
}
