package io.jmpi.mtl;

/**
 * Bounds the eager messages that a receiver stores for one sender. A sender without credit sends an RTS instead,
 * which needs none, so a program that receives its last message first cannot deadlock.
 */
final class Credits {
    /** Charged for each message, so that empty ones are bounded too. */
    private static final int ENVELOPE_COST = 64;

    private final long returnThreshold;
    private final long received;
    private long available;
    private long owed;
    private long returned;

    /**
     * Opens both accounts with one peer.
     *
     * @param granted what this rank lets the peer send
     * @param received what the peer lets this rank send
     */
    Credits(long granted, long received) {
        this.returnThreshold = granted / 4;
        this.received = received;
        this.available = received;
    }

    boolean covers(long payloadLength) {
        return available >= payloadLength + ENVELOPE_COST;
    }

    void spend(long payloadLength) {
        available -= payloadLength + ENVELOPE_COST;
    }

    /** Takes back what was spent on a message that the peer has never had to store. */
    void undoSpending(long payloadLength) {
        available += payloadLength + ENVELOPE_COST;
    }

    void refund(long bytes) {
        available += bytes;
    }

    /** Notes that one of the peer's messages was consumed. Returns the credit to send back now, usually none. */
    long consumed(long payloadLength) {
        owed += payloadLength + ENVELOPE_COST;
        return owed < returnThreshold ? 0 : takeOwed();
    }

    long consumedInAll() {
        return returned + owed;
    }

    /** Whether the peer has yet to return some credit. After it has closed, that means that it never saw a message. */
    boolean isOutstanding() {
        return available < received;
    }

    /** Returns all the credit that is owed to the peer, which the caller must send. */
    long takeOwed() {
        long due = owed;
        owed = 0;
        returned += due;
        return due;
    }
}
