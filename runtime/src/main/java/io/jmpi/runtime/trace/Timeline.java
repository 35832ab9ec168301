package io.jmpi.runtime.trace;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.Consumer;

/** One rank's part of a trace, as events of the Trace Event Format, each with a comma in front. Not thread-safe. */
final class Timeline {
    /** Perfetto's viewer runs out of memory at a few times this. */
    static final int MAX_SLICES = 1_000_000;

    /** The two ends of a flow must have the same name, category and id. */
    private static final String FLOW = "message";

    private static final int CLOCK_READINGS = 20;

    private static final int TRACKS_PER_RANK = 2000;
    private static final int BATCH_CHARS = 12_000;
    private static final int MAX_TEXT_CHARS = 300;

    private final int rank;
    private final Consumer<String> sink;
    private final StringBuilder batch = new StringBuilder();
    private final Map<Long, Long> tracksByThread = new HashMap<>();

    /** The wall clock lines ranks up, and the monotonic one keeps each rank's events in order. */
    private final long epochNanos;

    private long slices;

    Timeline(int rank, Instant origin, Consumer<String> sink) {
        this.rank = rank;
        this.epochNanos = measureEpoch(origin);
        this.sink = sink;
        append("M", "process_name", 0, "\"args\":{\"name\":\"rank " + rank + "\"}");
    }

    void add(Activity activity, Thread thread, long start, long end) {
        if (++slices > MAX_SLICES + 1) {
            return;
        }
        String times = "\"ts\":" + micros(epochNanos + start) + ",\"dur\":" + micros(end - start);
        String details = activity.isRegion()
                ? "\"cat\":\"region\""
                : "\"args\":{\"call\":" + quote(activity.detail()) + ",\"communicator\":"
                        + quote(activity.communicator()) + "}";
        append(
                "X",
                slices > MAX_SLICES ? "later calls are left out" : activity.name(),
                trackOf(thread),
                times + "," + details);
    }

    /** Whether further slices are left out. */
    boolean isFull() {
        return slices >= MAX_SLICES;
    }

    /** A flow's start binds to the slice that encloses it. */
    void addFlowStart(int serial, Thread thread, long time) {
        append("s", FLOW, trackOf(thread), flowFields(rank, serial, time));
    }

    /** A flow's end would bind to the next slice, if it did not name the enclosing one as its binding point. */
    void addFlowEnd(int sender, int serial, Thread thread, long time) {
        append("f", FLOW, trackOf(thread), flowFields(sender, serial, time) + ",\"bp\":\"e\"");
    }

    void flush() {
        if (!batch.isEmpty()) {
            sink.accept(batch.toString());
            batch.setLength(0);
        }
    }

    private void append(String phase, String name, long thread, String otherFields) {
        // Perfetto takes process 0 for the kernel's idle task.
        batch.append(",\n{\"ph\":\"" + phase + "\",\"name\":" + quote(name) + ",\"pid\":" + (rank + 1) + ",\"tid\":"
                + thread + "," + otherFields + "}");
        if (batch.length() >= BATCH_CHARS) {
            flush();
        }
    }

    private long trackOf(Thread thread) {
        Long track = tracksByThread.get(thread.threadId());
        if (track == null) { // Viewers expect the threads of different processes to have different ids.
            track = (rank + 1L) * TRACKS_PER_RANK + tracksByThread.size();
            tracksByThread.put(thread.threadId(), track);
            append("M", "thread_name", track, "\"args\":{\"name\":" + quote(thread.getName()) + "}");
        }
        return track;
    }

    private String flowFields(int sender, int serial, long time) {
        long id = (long) sender * MAX_SLICES + serial;
        return "\"cat\":\"" + FLOW + "\",\"id\":" + id + ",\"ts\":" + micros(epochNanos + time);
    }

    /**
     * Takes the quickest of several readings. A slow one could put this rank's clock off by more than a message takes,
     * and a viewer drops an arrow that ends before it starts.
     */
    private static long measureEpoch(Instant origin) {
        long quickest = Long.MAX_VALUE;
        long epoch = 0;
        for (int reading = 0; reading < CLOCK_READINGS; reading++) {
            long before = System.nanoTime();
            Instant wall = Instant.now();
            long taken = System.nanoTime() - before;
            if (taken < quickest) {
                quickest = taken;
                epoch = origin.until(wall, ChronoUnit.NANOS) - before - taken / 2;
            }
        }
        return epoch;
    }

    private static String micros(long nanos) {
        return BigDecimal.valueOf(nanos, 3).toPlainString();
    }

    private static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (int i = 0; i < Math.min(text.length(), MAX_TEXT_CHARS); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                quoted.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('"').toString();
    }
}
