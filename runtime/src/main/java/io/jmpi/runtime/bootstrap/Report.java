package io.jmpi.runtime.bootstrap;

import java.time.Duration;

/** What a rank tells its coordinator. */
sealed interface Report {
    int MAX_CARD_BYTES = 4096;

    /** The first report on a connection. */
    record Hello(String version, int rank) implements Report {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared, and nobody else holds the array.
    record Card(byte[] bytes) implements Report {}

    /** A sign of life. The coordinator answers it, and is to notice within {@code limit} if no more come. */
    record Beat(Duration limit) implements Report {}

    record Leave() implements Report {}

    record Fail(String cause) implements Report {}

    record Abort(int exitCode, String reason) implements Report {}
}
