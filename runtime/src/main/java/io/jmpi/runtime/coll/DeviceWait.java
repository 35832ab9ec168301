package io.jmpi.runtime.coll;

import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.runtime.comm.Waiter;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The copies and kernels that an executor has started, as something that progress can poll. Thread-safe. */
public final class DeviceWait implements Waiter.Transfer {
    private final ArrayDeque<DeviceEvent> events = new ArrayDeque<>(2);
    private @Nullable RuntimeException failure;

    public synchronized void add(DeviceEvent event) {
        events.add(event);
    }

    /** Whether all the work has ended, well or badly. */
    @Override
    public synchronized boolean isDone() {
        for (; !events.isEmpty(); events.remove()) {
            try {
                if (!events.element().isDone()) {
                    return false;
                }
            } catch (RuntimeException e) {
                failure = failure == null ? e : failure;
            }
        }
        return true;
    }

    @Override
    public boolean changesByItself() {
        return true;
    }

    /** As {@link #isDone}, but once all the work has ended it throws the first failure. */
    public synchronized boolean hasSucceeded() {
        boolean done = isDone();
        if (done && failure != null) {
            throw failure;
        }
        return done;
    }

    /**
     * Ends a run. Work can be left only after an {@link Error}, or if the engine has stopped. This then waits for it,
     * since the run's memory is about to be reused.
     */
    public synchronized void reset() {
        while (!isDone()) {
            Thread.onSpinWait();
        }
        failure = null;
    }
}
