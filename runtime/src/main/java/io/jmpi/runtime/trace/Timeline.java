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
    private static final int MAX_EVENTS = 1_000_000;

    private static final int TRACKS_PER_RANK = 2000;
    private static final int BATCH_CHARS = 12_000;
    private static final int MAX_TEXT_CHARS = 300;

    private final int rank;
    private final Consumer<String> sink;
    private final StringBuilder batch = new StringBuilder();
    private final Map<Long, Long> tracksByThread = new HashMap<>();

    /** The wall clock lines ranks up, and the monotonic one keeps each rank's events in order. */
    private final long epochNanos = Instant.EPOCH.until(Instant.now(), ChronoUnit.NANOS) - System.nanoTime();

    private long events;

    Timeline(int rank, Consumer<String> sink) {
        this.rank = rank;
        this.sink = sink;
        append("M", "process_name", 0, "\"args\":{\"name\":\"rank " + rank + "\"}");
    }

    void add(Activity call, Thread thread, long start, long end) {
        if (++events > MAX_EVENTS + 1) {
            return;
        }
        Long track = tracksByThread.get(thread.threadId());
        if (track == null) { // Viewers expect the threads of different processes to have different ids.
            track = (rank + 1L) * TRACKS_PER_RANK + tracksByThread.size();
            tracksByThread.put(thread.threadId(), track);
            append("M", "thread_name", track, "\"args\":{\"name\":" + quote(thread.getName()) + "}");
        }
        String times = "\"ts\":" + micros(epochNanos + start) + ",\"dur\":" + micros(end - start);
        String args = "{\"call\":" + quote(call.detail()) + ",\"communicator\":" + quote(call.communicator()) + "}";
        append("X", events > MAX_EVENTS ? "later calls are left out" : call.name(), track, times + ",\"args\":" + args);
        if (batch.length() >= BATCH_CHARS) {
            flush();
        }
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
