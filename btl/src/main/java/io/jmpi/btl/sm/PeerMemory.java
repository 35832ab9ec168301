package io.jmpi.btl.sm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.btl.Raw;
import io.jmpi.btl.TransportException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Reads and writes the buffers of a peer on this host in a single copy: through a mapping if they lie in its
 * {@link SharedHeap}, and otherwise by {@code process_vm_readv} and {@code process_vm_writev}.
 *
 * <p>Every access lies between {@link #enter} and {@link #leave}.
 */
public final class PeerMemory {
    private static final int IOVEC_BYTES = 16;

    private final SmConfig config;
    private final SmCard peer;
    private final long ring;
    private final long[] regions = new long[Long.SIZE];

    /** A local and a remote {@code iovec}, and a word to read the peer's nonce into. */
    private final MemorySegment scratch = Arena.ofAuto().allocate(JAVA_LONG, 5);

    private boolean probed;
    private boolean copiesAcross;

    PeerMemory(SmConfig config, SmCard peer, long ring) {
        this.config = config;
        this.peer = peer;
        this.ring = ring;
    }

    public boolean canMap() {
        return config.mapPeers();
    }

    /** Whether the kernel lets this process read and write the peer's. Tried once, on first use. */
    public boolean canCopyAcross() {
        if (!probed) {
            probed = true;
            copiesAcross = config.crossProcessCopy() && probe();
        }
        return copiesAcross;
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
     * @throws TransportException if the peer has no such range, or it cannot be mapped
     */
    public long map(long offset, long length) {
        long start = HeapRegions.startOf(offset);
        if (!HeapRegions.holds(offset, length)) {
            throw new TransportException(length + " bytes at " + offset + " are outside the peer's shared heap");
        }
        int index = HeapRegions.indexOf(offset);
        if (regions[index] == 0) {
            regions[index] = peer.heap().map(start, start);
        }
        return regions[index] + offset - start;
    }

    /**
     * Copies between the two processes.
     *
     * @param pinned a segment to keep open meanwhile, or {@link MemorySegment#NULL} if the local memory cannot be freed
     * @return false if either range is not mapped, or the peer is gone
     */
    public boolean copyAcross(boolean write, long local, long remote, long length, MemorySegment pinned) {
        long vectors = scratch.address();
        Raw.putLong(vectors, local);
        Raw.putLong(vectors + Long.BYTES, length);
        Raw.putLong(vectors + IOVEC_BYTES, remote);
        Raw.putLong(vectors + IOVEC_BYTES + Long.BYTES, length);
        return Linux.copyAcross(write, peer.mailbox().pid(), vectors, vectors + IOVEC_BYTES, pinned) == length;
    }

    void close() {
        for (int index = 0; index < regions.length; index++) {
            if (regions[index] != 0) {
                Linux.unmap(regions[index], 1L << index);
            }
        }
    }

    /** Writes only once reading has shown that the process id is the peer's. */
    private boolean probe() {
        long local = scratch.address() + 2 * IOVEC_BYTES;
        long remote = peer.mailboxAddress() + Mailbox.NONCE_OFFSET;
        boolean allowed = copyAcross(false, local, remote, Long.BYTES, MemorySegment.NULL)
                && Raw.getLong(local) == peer.mailbox().nonce()
                && copyAcross(true, local, remote, Long.BYTES, MemorySegment.NULL);
        if (!allowed) {
            System.getLogger("io.jmpi.sm")
                    .log(
                            System.Logger.Level.DEBUG,
                            "process_vm_readv or process_vm_writev to process "
                                    + peer.mailbox().pid()
                                    + " is refused, so large messages outside Mpi.allocate are copied twice;"
                                    + " check kernel.yama.ptrace_scope and the container's security profile");
        }
        return allowed;
    }
}
