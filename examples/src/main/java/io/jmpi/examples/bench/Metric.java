package io.jmpi.examples.bench;

/** A way to present the time that one message took. */
enum Metric {
    TIME("Avg Latency(us)", "Latency(us)", "latency_us"),
    BYTE_RATE("Bandwidth (MB/s)", "Bandwidth(MB/s)", "mb_per_s"),
    MESSAGES("Messages/s", "Messages/s", "messages_per_s");

    private final String heading;
    private final String noun;
    private final String key;

    Metric(String heading, String noun, String key) {
        this.heading = heading;
        this.noun = noun;
        this.key = key;
    }

    /** The table's heading for the mean. */
    String heading() {
        return heading;
    }

    /** What follows Min, Max or P99 in a heading. */
    String noun() {
        return noun;
    }

    /** The column's name in CSV. */
    String key() {
        return key;
    }

    /** As in OSU, a megabyte is a million bytes. */
    double of(double nanosPerMessage, long size) {
        return switch (this) {
            case TIME -> nanosPerMessage / 1e3;
            case BYTE_RATE -> size * 1e3 / nanosPerMessage;
            case MESSAGES -> 1e9 / nanosPerMessage;
        };
    }
}
