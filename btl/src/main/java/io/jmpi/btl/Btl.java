package io.jmpi.btl;

/**
 * One rank's end of a transport that delivers frames reliably and, for each peer, in order.
 *
 * <p>Neither a transport nor its channels are thread-safe: their owner makes one call at a time.
 */
public interface Btl extends AutoCloseable {
    /** The name that users know this transport by. */
    String name();

    /** What a peer needs in order to {@link #connect} to this rank. */
    byte[] address();

    /** Introduces the owner of {@code card}. This is cheap: rings and connections are made on first use. */
    Channel connect(byte[] card, FrameHandler handler);

    /** Hands a bounded batch of arrivals to their handlers, and returns how much work that was. */
    int poll();

    /** How long a thread that waits for this transport may go without polling it. */
    long longestSleepNanos();

    /** Learns that a thread is about to sleep on the rank's doorbell, for a transport whose peers cannot ring it. */
    default void beforeSleep() {}

    /**
     * Takes this rank's memory back from every peer: on return, none is copying from it or to it, and none will start
     * to. This works when the Java heap is full, and may be repeated. Only {@link #close} may follow it.
     *
     * <p>There is nothing to do for a transport that touches the program's buffers only within its own calls.
     */
    default void cutOff() {}

    /**
     * Does {@link #cutOff} first, then disconnects every channel and frees what the transport holds. It may be
     * repeated, and a call that follows one that threw does what that one left undone.
     */
    @Override
    void close();
}
