package io.jmpi.runtime.trace;

import io.jmpi.mtl.Engine;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Times a rank's calls for its trace and its statistics. A rank that needs neither has no recorder. Thread-safe. */
public final class Recorder {
    /** The system property by which {@code jmpirun} asks its ranks for a trace. */
    public static final String TRACE_PROPERTY = "io.jmpi.trace";

    private final int rank;
    private final @Nullable Timeline timeline;
    private final @Nullable Statistics statistics;
    private final Map<Thread, ActiveCall> activeCalls = new HashMap<>();

    /** The trace has the call as far as {@code tracedUntil}. */
    private record ActiveCall(Activity call, long nanos, long tracedUntil) {}

    /** {@code traceSink} is null unless there is to be a trace. */
    public Recorder(int rank, @Nullable Consumer<String> traceSink, boolean counts) {
        this.rank = rank;
        this.timeline = traceSink == null ? null : new Timeline(rank, traceSink);
        this.statistics = counts ? new Statistics() : null;
    }

    /** A call within another, such as a wait within a put, counts as part of the outer one. */
    public <T extends @Nullable Object> T record(Activity call, Supplier<T> body) {
        if (!tryBegin(call)) {
            return body.get();
        }
        try {
            return body.get();
        } finally {
            end(System.nanoTime());
        }
    }

    public void run(Activity call, Runnable body) {
        var _ = record(call, () -> {
            body.run();
            return call;
        });
    }

    /** Sends the trace so far, in case the job is about to be ended. A call that is under way is cut in two here. */
    public synchronized void flush() {
        Timeline open = timeline;
        if (open != null) {
            long now = System.nanoTime();
            activeCalls.replaceAll((thread, active) -> {
                open.add(active.call, thread, active.tracedUntil, now);
                return new ActiveCall(active.call, active.nanos, now);
            });
            open.flush();
        }
    }

    /** Sends the rest of the trace, and prints the statistics. */
    public synchronized void finish(Engine engine, List<String> transports) {
        flush();
        if (statistics != null) {
            System.err.print(statistics.describe(rank, engine, transports));
        }
    }

    private synchronized boolean tryBegin(Activity call) {
        long now = System.nanoTime();
        return activeCalls.putIfAbsent(Thread.currentThread(), new ActiveCall(call, now, now)) == null;
    }

    private synchronized void end(long now) {
        ActiveCall active = activeCalls.remove(Thread.currentThread());
        if (active != null && timeline != null) {
            timeline.add(active.call, Thread.currentThread(), active.tracedUntil, Math.max(active.tracedUntil, now));
        }
        if (active != null && statistics != null) {
            statistics.add(active.call, now - active.nanos);
        }
    }
}
