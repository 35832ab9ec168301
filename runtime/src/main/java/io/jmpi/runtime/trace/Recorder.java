package io.jmpi.runtime.trace;

import io.jmpi.mtl.Engine;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Times a rank's calls for its trace and its statistics. A rank that needs neither has no recorder. Thread-safe.
 *
 * <p>A viewer needs the slices of a thread to nest, and binds each end of a flow to the innermost slice around its
 * time. So no two events of a rank get the same time, and a slice that outlasts one around it is cut in two.
 */
public final class Recorder {
    /** The system property by which {@code jmpirun} asks its ranks for a trace. It holds {@link #originOfNewTrace}. */
    public static final String TRACE_PROPERTY = "io.jmpi.trace";

    private final int rank;
    private final @Nullable Timeline timeline;
    private final @Nullable Statistics statistics;

    /** What is under way on each thread, from the outermost on. No list is empty. */
    private final Map<Thread, List<OpenSlice>> open = new HashMap<>();

    private long lastTime = System.nanoTime();
    private int lastSerial;

    /**
     * The start of the arrow of one message.
     *
     * @param serial from 1 on. The message carries it, so the two ends pair up however it was matched
     */
    public record FlowStart(int serial, long nanos) {}

    /** A call or a region. The trace has it as far as {@code tracedUntil}. */
    private static final class OpenSlice {
        final Activity activity;
        final Thread thread = Thread.currentThread();
        final long began;
        long tracedUntil;

        OpenSlice(Activity activity, long began) {
            this.activity = activity;
            this.began = began;
            this.tracedUntil = began;
        }
    }

    /** {@code traceSink} is null unless there is to be a trace. */
    public Recorder(int rank, @Nullable Consumer<String> traceSink, boolean counts) {
        this.rank = rank;
        this.timeline = traceSink == null
                ? null
                : new Timeline(
                        rank, Instant.ofEpochSecond(Long.getLong(TRACE_PROPERTY, originOfNewTrace())), traceSink);
        this.statistics = counts ? new Statistics() : null;
    }

    /**
     * The second since 1970 from which the times of a trace that starts now are counted. Perfetto reads a time as a
     * double, so it would round times since 1970 to 256 ns, and slices would no longer nest. It also drops negative
     * times, which a host with a slow clock could produce. So the origin is the midnight, in UTC, that began yesterday.
     */
    public static long originOfNewTrace() {
        return Instant.now()
                .truncatedTo(ChronoUnit.DAYS)
                .minus(1, ChronoUnit.DAYS)
                .getEpochSecond();
    }

    /** A call within another, such as a wait within a put, counts as part of the outer one. */
    public <T extends @Nullable Object> T record(Activity call, Supplier<T> body) {
        OpenSlice slice = beginCall(call);
        if (slice == null) {
            return body.get();
        }
        try {
            return body.get();
        } finally {
            end(slice);
        }
    }

    public void run(Activity call, Runnable body) {
        var _ = record(call, () -> {
            body.run();
            return call;
        });
    }

    /** Begins a region on this thread's track. Any thread may run the result to end it, and may do so again. */
    public @Nullable Runnable beginRegion(String name) {
        if (timeline == null) {
            return null;
        }
        OpenSlice slice = begin(Activity.region(name));
        return () -> end(slice);
    }

    /** Numbers a message that the current call is about to send. Returns null if it gets no arrow. */
    public @Nullable FlowStart nextFlow() {
        if (timeline == null) {
            return null;
        }
        synchronized (this) {
            return timeline.isFull() || lastSerial == Timeline.MAX_SLICES ? null : new FlowStart(++lastSerial, tick());
        }
    }

    /** Writes the start of an arrow, on the thread that has numbered the message. */
    public synchronized void sent(FlowStart start) {
        if (timeline != null) {
            timeline.addFlowStart(start.serial, Thread.currentThread(), start.nanos);
        }
    }

    /**
     * Ends an arrow at a short slice of its own. The call that waits will not do: it may have begun before the send,
     * and Perfetto would then turn the arrow round. Besides, a {@code test} has no slice.
     */
    public synchronized void received(Activity message, int sender, int serial) {
        if (timeline != null && !timeline.isFull()) {
            long start = tick();
            long middle = tick();
            timeline.add(message, Thread.currentThread(), start, tick());
            timeline.addFlowEnd(sender, serial, Thread.currentThread(), middle);
        }
    }

    /** Sends the trace so far, in case the job is about to be ended. What is under way is cut in two here. */
    public synchronized void flush() {
        if (timeline != null) {
            for (List<OpenSlice> slices : open.values()) {
                cut(slices);
            }
            timeline.flush();
        }
    }

    /** Sends the rest of the trace, and prints the statistics. */
    public synchronized void finish(Engine engine, List<String> transports) {
        flush();
        if (statistics != null) {
            System.err.print(statistics.describe(rank, engine, transports));
        }
    }

    /** Returns null if the thread is in a call already. */
    private synchronized @Nullable OpenSlice beginCall(Activity call) {
        for (OpenSlice outer : open.getOrDefault(Thread.currentThread(), List.of())) {
            if (!outer.activity.isRegion()) {
                return null;
            }
        }
        return begin(call);
    }

    private synchronized OpenSlice begin(Activity activity) {
        OpenSlice slice = new OpenSlice(activity, tick());
        open.computeIfAbsent(slice.thread, _ -> new ArrayList<>()).add(slice);
        return slice;
    }

    private synchronized void end(OpenSlice slice) {
        List<OpenSlice> slices = open.getOrDefault(slice.thread, List.of());
        int depth = slices.indexOf(slice);
        if (depth < 0) {
            return;
        }
        if (statistics != null && !slice.activity.isRegion()) {
            statistics.add(slice.activity, System.nanoTime() - slice.began);
        }
        cut(slices.subList(depth, slices.size()));
        slices.remove(depth);
        if (slices.isEmpty()) {
            open.remove(slice.thread);
        }
    }

    /** Writes nested slices as far as they have come, and has them go on from there. */
    private void cut(List<OpenSlice> slices) {
        if (timeline != null) {
            for (OpenSlice slice : slices.reversed()) {
                timeline.add(slice.activity, slice.thread, slice.tracedUntil, tick());
            }
            for (OpenSlice slice : slices) {
                slice.tracedUntil = tick();
            }
        }
    }

    /** The time, which is later than any that this has returned before. */
    private long tick() {
        lastTime += Math.max(1, System.nanoTime() - lastTime);
        return lastTime;
    }
}
