package io.jmpi.btl.rma;

import org.jspecify.annotations.Nullable;

/** A transport's connection to one rank. */
public interface RmaPeer {
    /**
     * Finds memory that the peer has exposed. The result holds nothing that needs closing.
     *
     * @param descriptor from the peer's {@link RmaRegistration#descriptor}
     * @return null if this rank cannot reach that memory, though others may
     * @throws io.jmpi.sys.SystemException if the descriptor is malformed
     */
    @Nullable
    RemoteMemory attach(byte[] descriptor);

    /** Whether the peer is known to have closed this transport, or its process to have ended. */
    default boolean hasEnded() {
        return false;
    }

    /**
     * Gives up on the peer: its operations, pending and future, fail with {@code cause}. One whose memory a fabric is
     * still using ends in a later poll, within seconds. It never waits, so the owner repeats it until it returns true.
     *
     * @param hasClosed whether the peer is known to have closed its transports, so that nothing more can come from it
     * @return whether the peer has left this rank's memory and cannot enter it again, as far as the transport can
     *     enforce that. A fabric cannot, and returns true at once
     */
    boolean tryDisconnect(String cause, boolean hasClosed);
}
