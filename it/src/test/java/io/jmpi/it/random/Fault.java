package io.jmpi.it.random;

/**
 * Something that goes wrong in one call. Most faults race with the call, so more than one outcome is right. The delays
 * only vary who wins, and no check depends on them.
 *
 * @param rank whose call it strikes
 * @param atSource whether it strikes what is sent, rather than what is received
 * @param micros how long after the start of the call it strikes, or 0 if it strikes before the call
 * @param peerMicros how late the other ranks make their calls
 */
record Fault(Kind kind, int rank, boolean atSource, int micros, int peerMicros) {
    enum Kind {
        BAD_ARGUMENT,
        TRUNCATION,
        TIMEOUT,
        CANCEL,
        INTERRUPT,
        THROWING_OPERATOR,
        CLOSED_ARENA,
        SHORTENED_FILE;

        boolean destroysMemory() {
            return this == CLOSED_ARENA || this == SHORTENED_FILE;
        }
    }
}
