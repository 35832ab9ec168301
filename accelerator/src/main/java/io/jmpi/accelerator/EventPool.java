package io.jmpi.accelerator;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The driver's events that mark points on any streams of one device. Unlike in an {@link EventRing}, each is recorded
 * at once, since the program may queue more work at any time. A handle is reused when its event, or a later one of the
 * same stream, is found to have occurred. Before the pool doubles, it polls the pending events itself. Thread-safe.
 */
final class EventPool {
    private static final int FIRST_SWEEP = 16;

    /** {@code CU_STREAM_PER_THREAD} and {@code hipStreamPerThread}, which name another stream in each thread. */
    private static final long PER_THREAD_STREAM = 2;

    private final GpuDevice device;

    /** Keeps {@link #pending} in the order of recording. A poll does not take it, as a full stream delays a record. */
    private final Object recording = new Object();

    private final ArrayDeque<Long> free = new ArrayDeque<>();
    private final Map<Object, ArrayDeque<Event>> pending = new HashMap<>();
    private int created;
    private int nextSweep = FIRST_SWEEP;

    EventPool(GpuDevice device) {
        this.device = device;
    }

    /** Returns null if the stream takes no event of this device. */
    @Nullable
    DeviceEvent mark(long stream) {
        synchronized (recording) {
            long handle = take();
            Event event = null;
            try {
                if (device.tryRecordEvent(handle, stream)) {
                    event = new Event(stream == PER_THREAD_STREAM ? new Object() : stream, handle);
                }
                return event;
            } finally {
                enter(handle, event);
            }
        }
    }

    private synchronized long take() {
        if (free.isEmpty() && created >= nextSweep) {
            for (ArrayDeque<Event> events : List.copyOf(pending.values())) {
                while (!events.isEmpty() && poll(events.getFirst())) {
                    // Each success removes the first.
                }
            }
            nextSweep = Math.max(nextSweep, 2 * (created - free.size()));
        }
        if (!free.isEmpty()) {
            return free.pop();
        }
        long handle = device.createEvent();
        created++;
        return handle;
    }

    private synchronized void enter(long handle, @Nullable Event event) {
        if (event == null) {
            free.push(handle);
        } else {
            pending.computeIfAbsent(event.stream, _ -> new ArrayDeque<>()).add(event);
        }
    }

    private synchronized boolean poll(Event event) {
        ArrayDeque<Event> events = pending.get(event.stream);
        if (event.done || events == null) {
            return true;
        }
        try {
            if (!device.hasOccurred(event.handle)) {
                return false;
            }
            while (!event.done) {
                retire(events.remove());
            }
        } catch (AcceleratorException failure) {
            event.failure = failure;
            events.remove(event);
            retire(event);
        }
        if (events.isEmpty()) {
            pending.remove(event.stream);
        }
        return true;
    }

    private void retire(Event event) {
        free.push(event.handle);
        event.done = true;
    }

    private final class Event implements DeviceEvent {
        private final Object stream;
        private final long handle;
        private volatile boolean done;
        private @Nullable AcceleratorException failure;

        Event(Object stream, long handle) {
            this.stream = stream;
            this.handle = handle;
        }

        @Override
        public boolean isDone() {
            boolean ended = done || poll(this);
            if (ended && failure != null) {
                throw new AcceleratorException(String.valueOf(failure.getMessage()), failure);
            }
            return ended;
        }
    }
}
