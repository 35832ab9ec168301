package io.jmpi;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.progress.Awaitable;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/** The short way to await many messages: one wait collects them in order, for as long as each simply succeeds. */
final class WaitAllFastPath implements Awaitable {
    private final List<? extends Request> requests;
    private final Engine engine;
    private final Status[] results;
    private int collected;

    private WaitAllFastPath(List<? extends Request> requests) {
        this.requests = requests;
        this.engine = requests.getFirst().calls.engine;
        this.results = new Status[requests.size()];
    }

    /** Returns null, and leaves all requests active, if they need the general way. */
    static @Nullable List<Status> tryAwait(List<? extends Request> requests, long timeoutNanos, long start) {
        if (requests.isEmpty() || !(requests instanceof RandomAccess)) {
            return null;
        }
        WaitAllFastPath harvest = new WaitAllFastPath(requests);
        requests.getFirst().calls.waiter.awaitBriefly(harvest, timeoutNanos, start);
        if (harvest.collected < harvest.results.length) {
            return null;
        }
        for (int i = 0; i < harvest.collected; i++) {
            requests.get(i).deactivate();
        }
        return Collections.unmodifiableList(Arrays.asList(harvest.results));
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
}
