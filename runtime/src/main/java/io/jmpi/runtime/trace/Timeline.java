package io.jmpi.runtime.trace;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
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
        open("M", "process_name", 0)
                .append(",\"args\":{\"name\":\"rank ")
                .append(rank)
                .append("\"}}");
    }

    void add(Activity call, Thread thread, long start, long end) {
        if (++events > MAX_EVENTS + 1) {
            return;
        }
        Long track = tracksByThread.get(thread.threadId());
        if (track == null) { // Viewers expect the threads of different processes to have different ids.
            track = (rank + 1L) * TRACKS_PER_RANK + tracksByThread.size();
            tracksByThread.put(thread.threadId(), track);
            open("M", "thread_name", track).append(",\"args\":{\"name\":");
            quote(thread.getName()).append("}}");
        }
        open("X", events > MAX_EVENTS ? "later calls are left out" : call.name(), track);
        micros("ts", epochNanos + start);
        micros("dur", end - start);
        batch.append(",\"args\":{\"call\":");
        quote(call.detail()).append(",\"communicator\":");
        quote(call.communicator()).append("}}");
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

    private StringBuilder open(String phase, String name, long thread) {
        batch.append(",\n{\"ph\":\"").append(phase).append("\",\"name\":");
        // Perfetto takes process 0 for the kernel's idle task.
        return quote(name)
                .append(",\"pid\":")
                .append(rank + 1)
                .append(",\"tid\":")
                .append(thread);
    }

    private void micros(String key, long nanos) {
        batch.append(",\"").append(key).append("\":").append(nanos / 1000).append('.');
        batch.append(Long.toString(1000 + nanos % 1000), 1, 4);
    }

    private StringBuilder quote(String text) {
        batch.append('"');
        for (int i = 0; i < Math.min(text.length(), MAX_TEXT_CHARS); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                batch.append("\\u").append(Integer.toHexString(0x10000 | c), 1, 5);
            } else {
                batch.append(c);
            }
        }
        return batch.append('"');
    }
}
