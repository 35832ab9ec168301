package io.jmpi.examples.bench;

/** A way to present the time that one message took. */
enum Metric {
    TIME("Avg Latency(us)", "Latency(us)", "latency_us"),
    BYTE_RATE("Bandwidth (MB/s)", "Bandwidth(MB/s)", "mb_per_s"),
    MESSAGES("Messages/s", "Messages/s", "messages_per_s");

    /** The table's heading for the mean. */
    final String heading;

    /** What follows Min, Max or P99 in a heading. */
    final String noun;

    /** The column's name in CSV. */
    final String key;

    Metric(String heading, String noun, String key) {
        this.heading = heading;
        this.noun = noun;
        this.key = key;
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
