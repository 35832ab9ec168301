package io.jmpi.mtl;

import java.util.List;

/**
 * Settings of an {@link Engine}.
 *
 * @param protocols the rendezvous protocols, best first. The last must work for every channel and every buffer
 * @param eagerLimit the longest payload that is sent without waiting for its receive, or {@link
 *     #CHANNELS_EAGER_LIMIT}
 * @param creditPerPeer how many bytes of unexpected eager messages this rank will store for each peer
 * @param spinNanos how long a waiting thread polls before it starts to give up its core
 * @param heavilyOversubscribed whether each core has so many ranks that a thread which can be woken should soon sleep
 */
public record EngineConfig(
        List<RendezvousProtocol.Factory> protocols,
        int eagerLimit,
        long creditPerPeer,
        long spinNanos,
        boolean heavilyOversubscribed) {
    public static final int MAX_EAGER_LIMIT = 64 << 10;

    /** Leaves the eager limit to each peer's channel. */
    public static final int CHANNELS_EAGER_LIMIT = -1;

    public EngineConfig {
        if (eagerLimit > MAX_EAGER_LIMIT) {
            throw new IllegalArgumentException("an eager limit of " + eagerLimit + " is over " + MAX_EAGER_LIMIT);
        }
    }
}
