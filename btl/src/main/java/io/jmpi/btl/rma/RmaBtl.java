package io.jmpi.btl.rma;

import io.jmpi.accelerator.BufferRange;
import org.jspecify.annotations.Nullable;

/**
 * One rank's end of a transport that reads, writes and updates its peers' memory.
 *
 * <p>Neither a transport nor what it returns is thread-safe: their owner makes one call at a time. No operation waits
 * for a peer.
 */
public interface RmaBtl extends AutoCloseable {
    /** What a peer needs in order to {@link #connect} to this rank. */
    byte[] address();

    /** Connects to the rank with that {@link #address}, once for all the memory that it will expose. This is cheap. */
    RmaPeer connect(byte[] address);

    /** Lets peers access part of {@code range}, or returns null if this transport cannot reach such memory. */
    @Nullable
    RmaRegistration expose(BufferRange range, long offset, long length);

    /**
     * Advances this rank's operations, serves those of its peers, and returns how much work that was. A fabric needs it
     * for as long as anything is exposed or pending, and cannot wake a sleeping thread. Shared memory never needs it.
     */
    default int poll() {
        return 0;
    }

    /**
     * Takes back all that is exposed, and returns whether that is complete: no peer is copying from it or to it, and
     * none will start to. It never waits, so the owner repeats it until it returns true. It works when the Java heap is
     * full. Only {@link #close} may follow it.
     */
    boolean tryCutOff();

    /** Fails what is pending and frees what the transport holds, once {@link #tryCutOff} has returned true. */
    @Override
    void close();
}
