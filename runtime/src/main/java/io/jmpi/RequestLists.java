package io.jmpi;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.p2p.Operations;
import io.jmpi.runtime.p2p.WaitAny;
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.trace.Recorder;
import io.jmpi.sys.DontInline;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/** Reports the results of the calls of {@link Request} that take many requests. */
final class RequestLists {
    private RequestLists() {}

    /** The fast path of {@code awaitAll}: one wait that collects the results in order, while each is a success. */
    private static final class Collector implements Awaitable {
        final List<? extends Request> requests;
        final Engine engine;
        final Status[] results;
        int collected;

        Collector(List<? extends Request> requests) {
            this.requests = requests;
            this.engine = requests.getFirst().calls.engine;
            this.results = new Status[requests.size()];
        }

        @Override
        public boolean isDone() {
            for (; collected < results.length; collected++) {
                Request request = requests.get(collected);
                if (!engine.equals(request.calls.engine)) {
                    break;
                }
                if (request.isUnderWay()) {
                    return false;
                }
                Status status = request.collect();
                if (status == null) {
                    break;
                }
                results[collected] = status;
            }
            return true;
        }

        @Override
        public boolean tryUnparkWhenDone(Thread thread) {
            return collected < results.length && requests.get(collected).tryUnparkWhenDone(thread);
        }
    }

    @DontInline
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

    static boolean testAll(List<? extends Request> requests) {
        boolean allDone = true;
        poll(requests);
        for (Request request : requests) {
            request.throwIfLost();
            allDone &= request.isDone();
        }
        if (allDone) {
            var _ = reportAll(requests);
        }
        return allDone;
    }

    /** Waits until one active request is done, unless none is active. */
    static void awaitOne(List<? extends Request> requests, long timeoutNanos) {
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

    static void poll(List<? extends Request> requests) {
        P2pAdapter polled = null;
        for (Request request : requests) {
            if (!request.isDone()) {
                Operations.checkThread(request.operation());
                if (!request.calls.equals(polled)) {
                    polled = request.calls;
                    Operations.poll(polled);
                }
            }
        }
    }

    static int reportFirst(List<? extends Request> requests) {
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

    /** If one request has failed, the others stay active, so that their results are not lost with the exception. */
    static int[] reportDone(List<? extends Request> requests) {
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

    private static List<Status> finishAll(List<? extends Request> requests, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        if (!requests.isEmpty() && requests instanceof RandomAccess) {
            Collector collector = new Collector(requests);
            requests.getFirst().calls.waiter.awaitBriefly(collector, timeoutNanos, start);
            if (collector.collected == collector.results.length) {
                for (int i = 0; i < collector.collected; i++) {
                    requests.get(i).deactivate();
                }
                return Collections.unmodifiableList(Arrays.asList(collector.results));
            }
        }
        for (Request request : requests) {
            Operation operation = request.operation();
            if (operation != null && !Operations.awaitBriefly(request.calls, operation, timeoutNanos, start)) {
                Operations.awaitRest(
                        request.calls, operation, timeoutNanos, start, () -> requests.forEach(Request::throwIfLost));
            }
            request.throwIfLost();
        }
        return reportAll(requests);
    }

    private static void finishOne(List<? extends Request> requests, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        WaitAny wait = new WaitAny();
        for (Request request : requests) {
            if (request.active) {
                Operation operation = request.operation();
                if (operation == null || operation.isDone()) {
                    return;
                }
                wait.add(request.calls, operation);
            }
        }
        wait.await(timeoutNanos, start);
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

    private static @Nullable Recorder recorderOf(List<? extends Request> requests) {
        return requests.isEmpty() ? null : requests.getFirst().calls.recorder;
    }

    private static Activity activity(String name, List<? extends Request> requests) {
        return requests.getFirst().calls.activity(name, requests.size() + " requests");
    }

    /** Stopping the first engine frees some heap, without which even the iterator might not be allocated. */
    private static Error stopAfter(Error error, List<? extends Request> requests) {
        if (!requests.isEmpty()) {
            var _ = requests.getFirst().calls.engine.stopAfter(error);
        }
        for (Request request : requests) {
            var _ = request.calls.engine.stopAfter(error);
        }
        return error;
    }
}
