package io.jmpi.runtime.window;

import io.jmpi.btl.rma.RmaRegistration;
import io.jmpi.runtime.datatype.BufferRef;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Memory of this rank that is part of a window. It retains that memory until it is closed. */
final class LocalRegion {
    final RegionInfo info;
    final BufferRef bytes;

    /** The ranks that have looked it up in a dynamic window, and must be told before it goes. */
    final BitSet knownTo = new BitSet();

    /** Those ranks' answers, once they have been told. */
    @Nullable
    CompletionCounter detached;

    /** Whether the memory must be kept until the rank stops, since a frozen peer could still reach it. */
    boolean quarantined;

    private final boolean mappedByPeers;
    private final @Nullable RmaRegistration inHost;
    private final @Nullable RmaRegistration onFabric;

    LocalRegion(
            long address,
            BufferRef bytes,
            @Nullable RmaRegistration inHost,
            @Nullable RmaRegistration onFabric,
            boolean mappedByPeers) {
        this.mappedByPeers = mappedByPeers;
        this.info = new RegionInfo(address, bytes.byteSize, descriptorOf(inHost), descriptorOf(onFabric));
        this.bytes = bytes;
        this.inHost = inHost;
        this.onFabric = onFabric;
        bytes.memory.retain();
    }

    /** Whether a peer's later access is sure to fail harmlessly. It is not, over a fabric or through a mapping. */
    boolean isRevocable() {
        return onFabric == null && !mappedByPeers;
    }

    /** Takes the memory back from this host's peers, and returns whether none of them is still in it. Never waits. */
    boolean tryWithdraw() {
        return inHost == null || inHost.tryClose();
    }

    /** Takes the memory back from all peers, and then releases it. Returns false if the call must be repeated. */
    boolean tryClose() {
        boolean closed = tryWithdraw() && (onFabric == null || onFabric.tryClose());
        if (closed) {
            bytes.memory.release();
        }
        return closed;
    }

    private static byte[] descriptorOf(@Nullable RmaRegistration exposed) {
        return exposed == null ? AmHeader.NO_DATA : exposed.descriptor();
    }
}
