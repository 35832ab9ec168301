package io.jmpi.mtl;

import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.ofi.Endpoint;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Settings of an {@link Engine}.
 *
 * @param heap the memory that this rank's peers on the same host can map
 * @param eagerLimit the longest payload that is sent without waiting for its receive
 * @param creditPerPeer how many bytes of eager messages this rank will hold for each peer
 * @param spinNanos how long a waiting thread polls before it starts to give up its core
 * @param swamped whether each core has so many ranks that a thread which can be woken should soon sleep
 * @param ipc opens an endpoint of the shm provider for payloads between devices, or is null if they are all staged
 */
public record EngineConfig(
        SharedHeap heap,
        int eagerLimit,
        long creditPerPeer,
        long spinNanos,
        boolean swamped,
        @Nullable Supplier<Endpoint> ipc) {
    public static final int MAX_EAGER_LIMIT = 64 << 10;

    public EngineConfig {
        if (eagerLimit > MAX_EAGER_LIMIT) {
            throw new IllegalArgumentException("an eager limit of " + eagerLimit + " is over " + MAX_EAGER_LIMIT);
        }
    }
}
