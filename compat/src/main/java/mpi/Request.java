package mpi;

import static java.util.Objects.requireNonNull;

import io.jmpi.TruncatedException;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Pending;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An operation in progress, which keeps its buffers alive even if it is freed. The call that reports it done makes it
 * null, or a {@link Prequest} inactive. Calls on an array pass over such requests, and over null elements. One thread
 * at a time may use a request.
 */
public class Request implements Freeable {
    final Errors errors;

    /** Null while the request is not active. */
    @Nullable
    Pending pending;

    private final StatusMaker kind;

    /** Makes the status of an operation from the runtime's. */
    interface StatusMaker {
        StatusMaker OTHER = status -> status == null ? Status.empty() : Status.ofOther(status);

        static StatusMaker receiving(CommHandle handle) {
            return status -> Status.ofReceive(requireNonNull(status), handle);
        }

        Status statusOf(io.jmpi.@Nullable Status status);
    }

    Request(Errors errors, StatusMaker kind, @Nullable Pending pending) {
        this.errors = errors;
        this.kind = kind;
        this.pending = pending;
    }

    static Request none() {
        return new Request(Errors.WORLD, StatusMaker.OTHER, null);
    }

    static Request finished(Status status) {
        return new Request(Errors.WORLD, _ -> status, Pending.DONE);
    }

    /** The operation goes on. Freeing a null request does nothing. */
    @Override
    public void free() throws MPIException {
        if (pending != null) {
            pending.detach();
            pending = null;
        }
    }

    /** Tries to withdraw a send or a receive. It must still be completed, and its status says whether that worked. */
    public final void cancel() throws MPIException {
        if (pending != null) {
            errors.run(pending::cancel);
        }
    }

    public final boolean isNull() {
        return pending == null && !isReusable();
    }

    public final Status waitStatus() throws MPIException {
        try {
            return finish();
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    public final void waitFor() throws MPIException {
        waitStatus();
    }

    /** Returns null if the request is not done. */
    public final @Nullable Status testStatus() throws MPIException {
        return areDone(this) ? waitStatus() : null;
    }

    public final boolean test() throws MPIException {
        return testStatus() != null;
    }

    /** As {@link #testStatus}, but leaves the request active. */
    public final @Nullable Status getStatus() throws MPIException {
        Pending current = pending;
        try {
            return testStatus();
        } finally {
            pending = current;
        }
    }

    /** The status has the index, which is {@link MPI#UNDEFINED} if no request is active. */
    public static Status waitAnyStatus(@Nullable Request[] requests) throws MPIException {
        awaitAny(requests);
        return requireNonNull(reportFirst(requests));
    }

    /** Returns {@link MPI#UNDEFINED} if no request is active. */
    public static int waitAny(@Nullable Request[] requests) throws MPIException {
        return waitAnyStatus(requests).getIndex();
    }

    /** As {@link #waitAnyStatus}, but returns null rather than wait. */
    public static @Nullable Status testAnyStatus(@Nullable Request[] requests) throws MPIException {
        advance(requests);
        return reportFirst(requests);
    }

    /** Returns {@link MPI#UNDEFINED} if no active request is done. */
    public static int testAny(@Nullable Request[] requests) throws MPIException {
        Status status = testAnyStatus(requests);
        return status == null ? MPI.UNDEFINED : status.getIndex();
    }

    public static Status[] waitAllStatus(@Nullable Request[] requests) throws MPIException {
        return report(requests, IntStream.range(0, requests.length).toArray());
    }

    public static void waitAll(@Nullable Request[] requests) throws MPIException {
        waitAllStatus(requests);
    }

    /** Returns null unless all are done. */
    public static Status @Nullable [] testAllStatus(@Nullable Request[] requests) throws MPIException {
        return areDone(requests) ? waitAllStatus(requests) : null;
    }

    public static boolean testAll(@Nullable Request[] requests) throws MPIException {
        return testAllStatus(requests) != null;
    }

    /** Returns null if no request is active. */
    public static Status @Nullable [] waitSomeStatus(@Nullable Request[] requests) throws MPIException {
        awaitAny(requests);
        return reportDone(requests);
    }

    /** Returns null if no request is active. */
    public static int @Nullable [] waitSome(@Nullable Request[] requests) throws MPIException {
        return indexesOf(waitSomeStatus(requests));
    }

    /** Returns null if no request is active, and an empty array if none of them is done. */
    public static Status @Nullable [] testSomeStatus(@Nullable Request[] requests) throws MPIException {
        advance(requests);
        return reportDone(requests);
    }

    /** As {@link #testSomeStatus}. */
    public static int @Nullable [] testSome(@Nullable Request[] requests) throws MPIException {
        return indexesOf(testSomeStatus(requests));
    }

    boolean isReusable() {
        return false;
    }

    /** A wait that is interrupted leaves the request active, and a failure ends it. */
    final Status finish() {
        Pending current = pending;
        if (current == null) {
            return Status.empty();
        }
        try {
            Status status = kind.statusOf(current.await());
            pending = null;
            return status;
        } catch (RuntimeException e) {
            pending = current.isDone() ? null : current;
            throw e;
        }
    }

    private static int @Nullable [] indexesOf(Status @Nullable [] statuses) {
        return statuses == null
                ? null
                : Stream.of(statuses).mapToInt(Status::getIndex).toArray();
    }

    private static void advance(@Nullable Request... requests) throws MPIException {
        List<Pending> active = activeOf(requests);
        try {
            Pending.advance(active);
            if (!active.isEmpty() && !active.getFirst().isDone()) {
                Session.universe().idle();
            }
        } catch (RuntimeException e) {
            throw errorsOf(requests).raise(e);
        }
    }

    /** Makes some progress first. */
    private static boolean areDone(@Nullable Request... requests) throws MPIException {
        advance(requests);
        for (Request request : requests) {
            if (request != null && request.pending != null && !request.pending.isDone()) {
                return false;
            }
        }
        return true;
    }

    private static void awaitAny(@Nullable Request[] requests) throws MPIException {
        List<Pending> active = activeOf(requests);
        if (!active.isEmpty()) {
            errorsOf(requests).run(() -> Pending.awaitAny(active));
        }
    }

    /** Returns null if requests are active, but none is done. */
    private static @Nullable Status reportFirst(@Nullable Request[] requests) throws MPIException {
        boolean anyActive = false;
        for (int i = 0; i < requests.length; i++) {
            Request request = requests[i];
            if (request != null && request.pending != null) {
                if (request.pending.isDone()) {
                    return request.waitStatus().at(i);
                }
                anyActive = true;
            }
        }
        return anyActive ? null : Status.empty();
    }

    /** Returns null if none is active. */
    private static Status @Nullable [] reportDone(@Nullable Request[] requests) throws MPIException {
        if (activeOf(requests).isEmpty()) {
            return null;
        }
        return report(
                requests,
                IntStream.range(0, requests.length)
                        .filter(i -> isActiveAndDone(requests[i]))
                        .toArray());
    }

    /** Waits for the requests at those indexes. A truncated message does not stop the wait for the others. */
    private static Status[] report(@Nullable Request[] requests, int[] indexes) throws MPIException {
        Status[] statuses = new Status[indexes.length];
        MPIException failure = null;
        for (int i = 0; i < indexes.length; i++) {
            Request request = Objects.requireNonNullElse(requests[indexes[i]], MPI.REQUEST_NULL);
            try {
                statuses[i] = request.finish().at(indexes[i]);
            } catch (RuntimeException e) {
                MPIException own = request.errors.raise(e);
                if (failure == null) {
                    failure = new MPIException(
                            MPI.ERR_IN_STATUS, "request " + indexes[i] + " failed with " + own.getMessage(), own);
                }
                if (!(e instanceof TruncatedException)) {
                    break;
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
        return statuses;
    }

    private static boolean isActiveAndDone(@Nullable Request request) {
        return request != null && request.pending != null && request.pending.isDone();
    }

    private static List<Pending> activeOf(@Nullable Request[] requests) {
        List<Pending> active = new ArrayList<>(requests.length);
        for (Request request : requests) {
            if (request != null && request.pending != null) {
                active.add(request.pending);
            }
        }
        return active;
    }

    private static Errors errorsOf(@Nullable Request[] requests) {
        for (Request request : requests) {
            if (request != null && request.pending != null) {
                return request.errors;
            }
        }
        return Errors.WORLD;
    }
}
