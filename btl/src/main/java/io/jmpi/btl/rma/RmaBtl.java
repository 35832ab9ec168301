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

    /** Introduces the owner of {@code card}, once for all the memory that it will expose. This is cheap. */
    RmaPeer connect(byte[] card);

    /** Lets peers access part of {@code span}, or returns null if this transport cannot reach such memory. */
    @Nullable
    RmaRegistration expose(BufferRange span, long offset, long length);

    /**
     * Advances this rank's operations, serves those of its peers, and returns how much work that was. A fabric needs it
     * for as long as anything is exposed or pending, and wakes no sleeper. The transports of one host never need it.
     */
    default int poll() {
        return 0;
    }

    /** Fails what is pending and takes back what is exposed. */
    @Override
    void close();
}
