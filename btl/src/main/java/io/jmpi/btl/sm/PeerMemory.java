package io.jmpi.btl.sm;

import io.jmpi.btl.sm.copy.CmaPeer;
import io.jmpi.btl.sm.copy.PeerFile;
import io.jmpi.btl.sm.copy.PeerHeap;
import io.jmpi.sys.SystemException;
import java.lang.foreign.MemorySegment;

/**
 * Reads and writes the buffers of a peer on this host in a single copy: through a mapping if they lie in its
 * {@code SharedHeap}, and otherwise by {@code process_vm_readv} and {@code process_vm_writev}.
 *
 * <p>Every access lies between {@link #enter} and {@link #leave}.
 */
public final class PeerMemory {
    private final SmConfig config;
    private final long ring;
    private final PeerHeap heap;
    private final CmaPeer process;

    PeerMemory(SmConfig config, SmAddress peer, PeerFile mailbox, PeerFile heap, long ring) {
        this.config = config;
        this.ring = ring;
        this.heap = new PeerHeap(heap);
        this.process = new CmaPeer(mailbox, peer.mailboxAddress() + SegmentLayout.NONCE_OFFSET);
    }

    public boolean canMap() {
        return config.mapPeers();
    }

    /** Whether the kernel lets this process read and write the peer's. Tried once, on first use. */
    public boolean canCopyAcross() {
        return config.crossProcessCopy() && process.isAccessible();
    }

    public boolean ringCompetes() {
        return config.ringCompetes();
    }

    /** Whether an access has failed because the peer is gone, and not because of a buffer. */
    public boolean hasEnded() {
        return process.hasEnded();
    }

    /** Returns false if the peer has taken its buffers back. */
    public boolean enter() {
        return Gate.enter(ring);
    }

    public void leave() {
        Gate.leave(ring);
    }

    /**
     * Returns the local address of a range of the peer's shared heap.
     *
     * @throws SystemException if the peer has no such range, or it cannot be mapped
     */
    public long map(long offset, long length) {
        return heap.addressOf(offset, length);
    }

    /**
     * Copies between the two processes.
     *
     * @param pinned a segment to keep open meanwhile, or {@link MemorySegment#NULL} if the local memory cannot be freed
     * @return false if either range is not mapped, or the peer is gone
     */
    public boolean copyAcross(boolean write, long local, long remote, long length, MemorySegment pinned) {
        return process.copy(write, local, remote, length, pinned);
    }

    void close() {
        heap.close();
    }
}
