package mpi;

import io.jmpi.TruncatedException;
import io.jmpi.compat.comm.Pending;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The waits and tests of {@link Request} that take many requests. */
final class RequestArrays {
    private RequestArrays() {}

    static void advance(@Nullable Request... requests) throws MPIException {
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
    static boolean areDone(@Nullable Request... requests) throws MPIException {
        advance(requests);
        for (Request request : requests) {
            if (request != null && request.pending != null && !request.pending.isDone()) {
                return false;
            }
        }
        return true;
    }

    static void awaitAny(@Nullable Request[] requests) throws MPIException {
        List<Pending> active = activeOf(requests);
        if (!active.isEmpty()) {
            errorsOf(requests).run(() -> Pending.awaitAny(active));
        }
    }

    /** Returns null if requests are active, but none is done. */
    static @Nullable Status reportFirst(@Nullable Request[] requests) throws MPIException {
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
    static Status @Nullable [] reportDone(@Nullable Request[] requests) throws MPIException {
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
    static Status[] report(@Nullable Request[] requests, int[] indexes) throws MPIException {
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
