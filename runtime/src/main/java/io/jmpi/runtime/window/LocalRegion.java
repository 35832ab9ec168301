package io.jmpi.runtime.window;

import io.jmpi.btl.rma.RmaRegistration;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Memory of this rank that is part of a window. It holds on to that memory until it is closed. */
final class LocalRegion {
    final RegionInfo card;
    final Bytes bytes;

    /** The ranks that have looked it up in a dynamic window, and must be told before it goes. */
    final BitSet knownTo = new BitSet();

    /** Those ranks' answers, once they have been told. */
    @Nullable
    CompletionCounter detached;

    private final boolean mappedByPeers;

    private final @Nullable RmaRegistration inHost;
    private final @Nullable RmaRegistration onFabric;

    LocalRegion(
            long address,
            Bytes bytes,
            long length,
            @Nullable RmaRegistration inHost,
            @Nullable RmaRegistration onFabric,
            boolean mappedByPeers) {
        this.mappedByPeers = mappedByPeers;
        this.card = new RegionInfo(address, length, descriptorOf(inHost), descriptorOf(onFabric));
        this.bytes = bytes;
        this.inHost = inHost;
        this.onFabric = onFabric;
        bytes.memory().retain();
    }

    /** Whether a peer's later access is sure to fail harmlessly, which holds neither of a fabric nor of a mapping. */
    boolean isRevocable() {
        return onFabric == null && !mappedByPeers;
    }

    void close() {
        if (inHost != null) {
            inHost.close();
        }
        if (onFabric != null) {
            onFabric.close();
        }
        bytes.memory().release();
    }

    private static byte[] descriptorOf(@Nullable RmaRegistration exposed) {
        return exposed == null ? AmHeader.NO_DATA : exposed.descriptor();
    }
}
