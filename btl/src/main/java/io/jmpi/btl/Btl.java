package io.jmpi.btl;

import io.jmpi.accelerator.BufferRange;
import org.jspecify.annotations.Nullable;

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

    /** Introduces the rank at {@code address}. This is cheap: rings and connections are made on first use. */
    Channel connect(byte[] address, FrameHandler handler);

    /** Hands a bounded batch of arrivals to their handlers, and returns how much work that was. */
    int poll();

    /** How long a thread that waits for this transport may go without polling it. */
    default long longestSleepNanos() {
        return Long.MAX_VALUE;
    }

    /** The doorbell that is rung when a frame arrives, or null. All of a rank's transports that have one share it. */
    default @Nullable Doorbell doorbell() {
        return null;
    }

    /** Whether every sender wakes this rank's sleeping threads itself, so that a sleep delays no frame for long. */
    default boolean sendersWakeSleepers() {
        return false;
    }

    /** Prepares memory for many transfers, until its range ends. A fabric registers it here. */
    default void pin(BufferRange range) {}

    /** Learns that a thread is about to sleep on the rank's doorbell, for a transport whose peers cannot ring it. */
    default void beforeSleep() {}

    /**
     * Takes this rank's memory back from every peer, and returns whether that is complete: no peer is copying from it
     * or to it, and none will start to. It never waits, so the owner repeats it until it returns true. It works when
     * the Java heap is full. Only {@link #close} may follow it.
     *
     * <p>There is nothing to do for a transport that touches the program's buffers only within its own calls.
     */
    default boolean tryCutOff() {
        return true;
    }

    /**
     * Disconnects every channel and frees what the transport holds, once {@link #tryCutOff} has returned true. It may
     * be repeated, and a call that follows one that threw does what that one left undone.
     */
    @Override
    void close();
}
