package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_COMM;

import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Pending;
import io.jmpi.compat.data.BlockedBuffer;
import io.jmpi.compat.data.TypedBuffer;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Comm} holds, and the frames that its calls run in. Those calls are spread over a chain of superclasses,
 * by topic. They are not final, so that the compiler repeats them in the public class, where reflection needs them.
 */
abstract class CommState {
    static final Attributes.Keys KEYS = new Attributes.Keys();

    final Errors errors;
    final Attributes attributes = new Attributes(KEYS);

    /** Null in a null communicator, and until {@link #duplication} is done. */
    @Nullable
    CommHandle link;

    /** Of the {@code iDup} that made this communicator. */
    @Nullable
    Request duplication;

    CommState(Errors errors) {
        this.errors = errors;
    }

    static TypedBuffer region(@Nullable Object buffer, int count, @Nullable Datatype type) {
        return Datatype.region(buffer, count, type);
    }

    static BlockedBuffer varying(
            @Nullable Object buffer, int @Nullable [] counts, int @Nullable [] displacements, @Nullable Datatype type) {
        return BlockedBuffer.varying(buffer, counts, displacements, Datatype.shapeOf(type));
    }

    static CommHandle linkOf(@Nullable Comm comm) {
        if (comm == null) {
            throw unusable();
        }
        return comm.link();
    }

    final CommHandle link() {
        CommHandle current = link;
        return current != null ? current : awaitLink();
    }

    final void predefine(@Nullable CommHandle predefined, String name) {
        link = predefined;
        attributes.rename(name);
    }

    final void forget() {
        link = null;
    }

    final <T extends @Nullable Object> T query(Function<CommHandle, T> body) throws MPIException {
        try {
            return body.apply(link());
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    final void run(Consumer<CommHandle> body) throws MPIException {
        CommHandle current = null;
        try {
            current = link();
            body.accept(current);
        } catch (RuntimeException e) {
            throw errors.raise(e);
        } catch (Error e) {
            throw current == null ? e : current.stopAfter(e);
        }
    }

    /** Starts an operation whose status says nothing. */
    final Request start(Function<CommHandle, Pending> body) throws MPIException {
        return start(_ -> Request.Kind.OTHER, body);
    }

    final Request start(Function<CommHandle, Request.Kind> kind, Function<CommHandle, Pending> body)
            throws MPIException {
        CommHandle current = null;
        try {
            current = link();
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

    private CommHandle awaitLink() {
        var _ = Session.current();
        if (duplication != null) {
            duplication.finish();
        }
        if (link == null) {
            throw unusable();
        }
        return link;
    }

    private static MpiError unusable() {
        return new MpiError(ERR_COMM, "the communicator is null or has been freed; ask isNull first");
    }
}
