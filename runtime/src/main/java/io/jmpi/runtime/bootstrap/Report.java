package io.jmpi.runtime.bootstrap;

/** What a rank tells its coordinator. */
sealed interface Report {
    int MAX_CARD_BYTES = 4096;

    /** The first report on a connection. */
    record Hello(String version, int rank) implements Report {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared, and nobody else holds the array.
    record Card(byte[] bytes) implements Report {}

    record Leave() implements Report {}

    record Fail(String cause) implements Report {}

    record Abort(int exitCode, String reason) implements Report {}
}
