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
    byte[] card();

    /** Introduces the owner of {@code card}. This is cheap: rings and connections are made on first use. */
    Channel connect(byte[] card, FrameHandler handler);

    /** Hands a bounded batch of arrivals to their handlers, and returns how much work that was. */
    int poll();

    /** How long a thread that waits for this transport may go without polling it. */
    long longestSleepNanos();

    /** Learns that a thread is about to sleep on the rank's doorbell, for a transport whose peers cannot ring it. */
    default void beforeSleep() {}

    /** Disconnects every channel and frees what the transport holds. */
    @Override
    void close();
}
