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
        /** The file that the call's buffer maps is cut to nothing. */
        SHORTENED_FILE,
        /** The same happens to the file that the rank's window maps. */
        SHORTENED_WINDOW,
        REVOCATION;

        /** Whether it happens at some moment, rather than being part of how the program makes the call. */
        boolean isEvent() {
            return this == INTERRUPT || this == SHORTENED_WINDOW || this == REVOCATION || destroysMemory();
        }

        boolean destroysMemory() {
            return this == CLOSED_ARENA || this == SHORTENED_FILE;
        }
    }
}
