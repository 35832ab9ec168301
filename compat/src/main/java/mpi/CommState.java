package mpi;

import static mpi.MPI.ERR_COMM;

import io.jmpi.compat.Fault;
import io.jmpi.compat.comm.Link;
import io.jmpi.compat.comm.Pending;
import io.jmpi.compat.data.Blocks;
import io.jmpi.compat.data.Region;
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
    Link link;

    /** Of the {@code iDup} that made this communicator. */
    @Nullable
    Request duplication;

    CommState(Errors errors) {
        this.errors = errors;
    }

    static Region region(@Nullable Object buffer, int count, @Nullable Datatype type) {
        return Datatype.region(buffer, count, type);
    }

    static Blocks varying(
            @Nullable Object buffer, int @Nullable [] counts, int @Nullable [] displacements, @Nullable Datatype type) {
        return Blocks.varying(buffer, counts, displacements, Datatype.shapeOf(type));
    }

    static Link linkOf(@Nullable Comm comm) {
        if (comm == null) {
            throw unusable();
        }
        return comm.link();
    }

    final Link link() {
        Link current = link;
        return current != null ? current : awaitLink();
    }

    final void predefine(@Nullable Link predefined, String name) {
        link = predefined;
        attributes.rename(name);
    }

    final void forget() {
        link = null;
    }

    final <T extends @Nullable Object> T query(Function<Link, T> body) throws MPIException {
        try {
            return body.apply(link());
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    final void run(Consumer<Link> body) throws MPIException {
        Link current = null;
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
    final Request start(Function<Link, Pending> body) throws MPIException {
        return start(_ -> Request.Kind.OTHER, body);
    }

    final Request start(Function<Link, Request.Kind> kind, Function<Link, Pending> body) throws MPIException {
        Link current = null;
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
    final @Nullable Status poll(Function<Link, Optional<Status>> probe) throws MPIException {
        Optional<Status> found = query(probe);
        if (found.isEmpty()) {
            errors.run(() -> Session.universe().idle());
        }
        return found.orElse(null);
    }

    private Link awaitLink() {
        var _ = Session.current();
        if (duplication != null) {
            duplication.finish();
        }
        if (link == null) {
            throw unusable();
        }
        return link;
    }

    private static Fault unusable() {
        return new Fault(ERR_COMM, "the communicator is null or has been freed; ask isNull first");
    }
}
