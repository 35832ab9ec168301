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
 * An operation that a nonblocking call has started. Do not touch its buffers until a {@code wait} or {@code test}
 * method has reported it complete. The request then becomes null, or inactive if it is a {@link Prequest}.
 *
 * {@snippet :
 * Comm world = MPI.COMM_WORLD;
 * int next = (world.getRank() + 1) % world.getSize();
 * int[] out = {world.getRank()};
 * int[] in = new int[1];
 * Request[] requests = {world.iRecv(in, 1, MPI.INT, MPI.ANY_SOURCE, 0), world.iSend(out, 1, MPI.INT, next, 0)};
 * // Do other work here.
 * Request.waitAll(requests);
 * }
 *
 * <p>An operation keeps its buffers alive, even if its request is freed. Only one thread at a time may use a request.
 * If a method that completes all or some requests throws for one of them, the error class is {@link MPI#ERR_IN_STATUS}.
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

    /**
     * Releases this request, and lets its operation go on ({@code MPI_Request_free}). Freeing a null request does
     * nothing.
     *
     * @throws MPIException never; Open MPI's API declares it
     */
    @Override
    public void free() throws MPIException {
        if (pending != null) {
            pending.detach();
            pending = null;
        }
    }

    /**
     * Tries to withdraw a send or a receive ({@code MPI_Cancel}). You must still complete the request, and
     * {@link Status#isCancelled} then says whether it was withdrawn.
     *
     * @throws MPIException if the operation cannot be cancelled
     */
    public final void cancel() throws MPIException {
        if (pending != null) {
            errors.run(pending::cancel);
        }
    }

    /**
     * Tells whether this is {@code MPI_REQUEST_NULL}.
     *
     * @return true if it has been freed, or has been reported complete and is not a {@link Prequest}
     */
    public final boolean isNull() {
        return pending == null && !isReusable();
    }

    /**
     * Waits until the operation is complete ({@code MPI_Wait}).
     *
     * @return its status, which is empty if the request was not active
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public final Status waitStatus() throws MPIException {
        try {
            return finish();
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    /**
     * Waits until the operation is complete ({@code MPI_Wait}).
     *
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public final void waitFor() throws MPIException {
        waitStatus();
    }

    /**
     * Completes the request if its operation is done, without waiting ({@code MPI_Test}).
     *
     * @return its status, or null if it is not done
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public final @Nullable Status testStatus() throws MPIException {
        return areDone(this) ? waitStatus() : null;
    }

    /**
     * Completes the request if its operation is done, without waiting ({@code MPI_Test}).
     *
     * @return true if it is done, or was not active
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public final boolean test() throws MPIException {
        return testStatus() != null;
    }

    /**
     * Tells whether the operation is done, and leaves the request active ({@code MPI_Request_get_status}).
     *
     * @return its status, or null if it is not done
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public final @Nullable Status getStatus() throws MPIException {
        Pending current = pending;
        try {
            return testStatus();
        } finally {
            pending = current;
        }
    }

    /**
     * Waits until one of several operations is complete ({@code MPI_Waitany}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return its status. {@link Status#getIndex} says which it is, or is {@link MPI#UNDEFINED} if no request is active
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static Status waitAnyStatus(@Nullable Request[] requests) throws MPIException {
        awaitAny(requests);
        return requireNonNull(reportFirst(requests));
    }

    /**
     * Waits until one of several operations is complete ({@code MPI_Waitany}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return its index, or {@link MPI#UNDEFINED} if no request is active
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static int waitAny(@Nullable Request[] requests) throws MPIException {
        return waitAnyStatus(requests).getIndex();
    }

    /**
     * Completes one request that is done, without waiting ({@code MPI_Testany}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return its status as from {@link #waitAnyStatus}, or null if requests are active but none is done
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static @Nullable Status testAnyStatus(@Nullable Request[] requests) throws MPIException {
        advance(requests);
        return reportFirst(requests);
    }

    /**
     * Completes one request that is done, without waiting ({@code MPI_Testany}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return its index, or {@link MPI#UNDEFINED} if no active request is done
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static int testAny(@Nullable Request[] requests) throws MPIException {
        Status status = testAnyStatus(requests);
        return status == null ? MPI.UNDEFINED : status.getIndex();
    }

    /**
     * Waits until all operations are complete ({@code MPI_Waitall}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return one status for each element of the array
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static Status[] waitAllStatus(@Nullable Request[] requests) throws MPIException {
        return report(requests, IntStream.range(0, requests.length).toArray());
    }

    /**
     * Waits until all operations are complete ({@code MPI_Waitall}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static void waitAll(@Nullable Request[] requests) throws MPIException {
        waitAllStatus(requests);
    }

    /**
     * Completes all requests if all are done, without waiting ({@code MPI_Testall}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return one status for each element of the array, or null unless all are done
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static Status @Nullable [] testAllStatus(@Nullable Request[] requests) throws MPIException {
        return areDone(requests) ? waitAllStatus(requests) : null;
    }

    /**
     * Completes all requests if all are done, without waiting ({@code MPI_Testall}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return true if all are done
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static boolean testAll(@Nullable Request[] requests) throws MPIException {
        return testAllStatus(requests) != null;
    }

    /**
     * Waits until at least one operation is done, and completes all that are ({@code MPI_Waitsome}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return their statuses, each with its index, or null if no request is active
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static Status @Nullable [] waitSomeStatus(@Nullable Request[] requests) throws MPIException {
        awaitAny(requests);
        return reportDone(requests);
    }

    /**
     * Waits until at least one operation is done, and completes all that are ({@code MPI_Waitsome}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return their indexes, or null if no request is active
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static int @Nullable [] waitSome(@Nullable Request[] requests) throws MPIException {
        return indexesOf(waitSomeStatus(requests));
    }

    /**
     * Completes all requests that are done, without waiting ({@code MPI_Testsome}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return their statuses, of which there may be none, or null if no request is active
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
    public static Status @Nullable [] testSomeStatus(@Nullable Request[] requests) throws MPIException {
        advance(requests);
        return reportDone(requests);
    }

    /**
     * Completes all requests that are done, without waiting ({@code MPI_Testsome}).
     *
     * @param requests the requests; null elements and inactive requests are skipped
     * @return their indexes, of which there may be none, or null if no request is active
     * @throws MPIException if an operation has failed, or the thread is interrupted while it waits
     */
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
