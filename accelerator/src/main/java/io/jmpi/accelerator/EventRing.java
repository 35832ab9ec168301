package io.jmpi.accelerator;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the work on one device's stream with a fixed number of the driver's events, which are reused in turn. While
 * all are in use, further work shares one {@link DeviceEvent}, which is recorded as soon as one becomes free. So a
 * strided copy of a million runs needs no more events than any other, and nobody waits for one. Thread-safe.
 */
final class EventRing {
    private static final int SIZE = 16;

    private final GpuDevice device;

    /** The driver's handles. Each is 0 until its first use. */
    private final long[] handles = new long[SIZE];

    private final ArrayDeque<Event> recorded = new ArrayDeque<>(SIZE);
    private @Nullable Event unrecorded;

    /** The index in {@link #handles} of the first of {@link #recorded}. */
    private int oldest;

    EventRing(GpuDevice device) {
        this.device = device;
    }

    /** Returns an event that follows all the work that has been queued so far. */
    synchronized DeviceEvent mark() {
        Event event = unrecorded != null ? unrecorded : new Event();
        unrecorded = event;
        advance(null);
        return event;
    }

    /** Retires finished events up to {@code wanted}, if there is one, and records the next if there is room. */
    private synchronized void advance(@Nullable Event wanted) {
        try {
            while (wanted != null && !wanted.done && !recorded.isEmpty() && device.hasOccurred(handles[oldest])) {
                recorded.remove().done = true;
                oldest = recorded.isEmpty() ? 0 : (oldest + 1) % SIZE;
            }
            if (unrecorded != null && recorded.size() < SIZE) {
                int next = (oldest + recorded.size()) % SIZE;
                if (handles[next] == 0) {
                    handles[next] = device.createEvent();
                }
                device.recordEvent(handles[next]);
                recorded.add(unrecorded);
                unrecorded = null;
            }
        } catch (AcceleratorException failure) {
            failAll(failure);
        }
    }

    /** A driver does not say which work failed, and runs nothing after it. */
    private void failAll(AcceleratorException failure) {
        if (unrecorded != null) {
            recorded.add(unrecorded);
            unrecorded = null;
        }
        for (Event event; (event = recorded.poll()) != null; event.done = true) {
            event.failure = failure;
        }
    }

    private final class Event implements DeviceEvent {
        private volatile boolean done;
        private @Nullable AcceleratorException failure;

        @Override
        public boolean isDone() {
            if (!done) {
                advance(this);
            }
            boolean ended = done;
            if (ended && failure != null) {
                throw new AcceleratorException(String.valueOf(failure.getMessage()), failure);
            }
            return ended;
        }
    }
}
