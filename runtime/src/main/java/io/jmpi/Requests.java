package io.jmpi;

import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.CollRequest;
import io.jmpi.runtime.comm.AnyOf;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.trace.Recorder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The waits and tests of {@link Request} that take many requests. */
final class Requests {
    private Requests() {}

    static List<Status> awaitAll(List<? extends Request> requests, long timeoutNanos) {
        Recorder recorder = recorderOf(requests);
        try {
            return recorder == null
                    ? finishAll(requests, timeoutNanos)
                    : recorder.record(activity("awaitAll", requests), () -> finishAll(requests, timeoutNanos));
        } catch (Error e) {
            throw stopAfter(e, requests);
        }
    }

    private static List<Status> finishAll(List<? extends Request> requests, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        List<Status> results = WaitAllFastPath.tryAwait(requests, timeoutNanos, start);
        if (results != null) {
            return results;
        }
        for (Request request : requests) {
            if (!request.awaitBriefly(timeoutNanos, start)) {
                request.calls.waiter.awaitRest(request.awaitable(), timeoutNanos, start, request::describe, () -> {
                    requests.forEach(Requests::throwIfLost);
                    return request.absence();
                });
            }
            throwIfLost(request);
        }
        return reportAll(requests);
    }

    static boolean testAll(List<? extends Request> requests) {
        boolean allDone = true;
        poll(requests);
        for (Request request : requests) {
            throwIfLost(request);
            allDone &= request.isDone();
        }
        if (allDone) {
            var _ = reportAll(requests);
        }
        return allDone;
    }

    static int awaitAny(List<? extends Request> requests, long timeoutNanos) {
        awaitOne(requests, timeoutNanos);
        return reportFirst(requests);
    }

    static int testAny(List<? extends Request> requests) {
        poll(requests);
        return reportFirst(requests);
    }

    static int[] awaitSome(List<? extends Request> requests, long timeoutNanos) {
        awaitOne(requests, timeoutNanos);
        return reportDone(requests);
    }

    static int[] testSome(List<? extends Request> requests) {
        poll(requests);
        return reportDone(requests);
    }

    private static @Nullable Recorder recorderOf(List<? extends Request> requests) {
        return requests.isEmpty() ? null : requests.getFirst().calls.recorder;
    }

    private static Activity activity(String name, List<? extends Request> requests) {
        return requests.getFirst().calls.activity(name, requests.size() + " requests");
    }

    private static void awaitOne(List<? extends Request> requests, long timeoutNanos) {
        Recorder recorder = recorderOf(requests);
        try {
            if (recorder == null) {
                finishOne(requests, timeoutNanos);
            } else {
                recorder.run(activity("awaitAny", requests), () -> finishOne(requests, timeoutNanos));
            }
        } catch (Error e) {
            throw stopAfter(e, requests);
        }
    }

    /** The first stop frees some heap, without which even an iterator might not be made. */
    private static Error stopAfter(Error error, List<? extends Request> requests) {
        if (!requests.isEmpty()) {
            var _ = requests.getFirst().calls.engine.stopAfter(error);
        }
        for (Request request : requests) {
            var _ = request.calls.engine.stopAfter(error);
        }
        return error;
    }

    private static void finishOne(List<? extends Request> requests, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        List<Request> pending = new ArrayList<>();
        for (Request request : requests) {
            if (request.active && request.isDone()) {
                return;
            }
            if (request.active) {
                request.checkThread();
                pending.add(request);
            }
        }
        if (pending.isEmpty()) {
            return;
        }
        Request first = pending.getFirst();
        if (!pending.stream().allMatch(request -> request.calls.engine.equals(first.calls.engine))) {
            throw new IllegalArgumentException("the requests belong to more than one Mpi; await each Mpi's separately");
        }
        Awaitable anyDone = () -> anyDone(pending);
        Waiter waiter = first.calls.waiter;
        if (!waiter.awaitBriefly(anyDone, timeoutNanos, start)) {
            String call = pending.size() == 1
                    ? first.describe()
                    : first.describe() + " (one of " + pending.size() + " requests that may end the wait)";
            waiter.awaitRest(
                    pending.size() == 1
                            ? first.awaitable()
                            : new AnyOf(
                                    anyDone,
                                    pending.stream().map(Requests::peerOf).toList()),
                    timeoutNanos,
                    start,
                    () -> call,
                    () -> commonAbsence(pending));
        }
    }

    /** The one peer that can end a request, or a negative number if it has none. */
    private static int peerOf(Request request) {
        Operation operation = request.operation();
        return operation == null || operation instanceof CollRequest ? Engine.ANY_SOURCE : operation.peer();
    }

    private static boolean anyDone(List<Request> requests) {
        for (Request request : requests) {
            if (request.isDone()) {
                return true;
            }
        }
        return false;
    }

    /** The wait is doomed only if every request is. */
    private static @Nullable Failure commonAbsence(List<Request> requests) {
        Failure absence = null;
        for (Request request : requests) {
            absence = request.absence();
            if (absence == null) {
                return null;
            }
        }
        return absence;
    }

    private static void poll(List<? extends Request> requests) {
        PointToPoint polled = null;
        for (Request request : requests) {
            if (!request.isDone()) {
                request.checkThread();
                if (!request.calls.equals(polled)) {
                    polled = request.calls;
                    try {
                        polled.engine.poll();
                    } catch (Error e) {
                        throw polled.engine.stopAfter(e);
                    }
                }
            }
        }
    }

    private static void throwIfLost(Request request) {
        if (request.isLost()) {
            var _ = request.report();
        }
    }

    private static List<Status> reportAll(List<? extends Request> requests) {
        List<Status> results = new ArrayList<>(requests.size());
        for (Request request : requests) {
            request.deactivate();
        }
        for (Request request : requests) {
            results.add(request.result());
        }
        return Collections.unmodifiableList(results);
    }

    private static int reportFirst(List<? extends Request> requests) {
        int index = 0;
        for (Request request : requests) {
            if (request.active && request.isDone()) {
                var _ = request.report();
                return index;
            }
            index++;
        }
        return Request.NONE;
    }

    /** If one has failed, it alone is reported, so that the successes are not lost with the exception. */
    private static int[] reportDone(List<? extends Request> requests) {
        Request[] all = requests.toArray(new Request[0]);
        int[] done = new int[all.length];
        int count = 0;
        for (int i = 0; i < all.length; i++) {
            if (all[i].active && all[i].isDone()) {
                var _ = all[i].report();
                all[i].active = true;
                done[count++] = i;
            }
        }
        for (int i = 0; i < count; i++) {
            all[done[i]].active = false;
        }
        return Arrays.copyOf(done, count);
    }
}
