package io.jmpi.btl.sm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.btl.sm.copy.ExposureTable;
import io.jmpi.btl.sm.copy.PeerFile;
import io.jmpi.btl.sm.copy.PeerHeap;
import io.jmpi.btl.sm.copy.SharedMapping;
import io.jmpi.btl.sm.copy.SmAddress;
import io.jmpi.btl.sm.copy.StalledPeerKiller;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NativeView;
import io.jmpi.sys.Syscall;
import io.jmpi.sys.SystemException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One peer on this host, for messages and one-sided access alike. This rank reaches the peer's memory in a single copy:
 * through a mapping if it lies in the peer's {@code SharedHeap}, and otherwise by cross-memory attach (CMA).
 *
 * <p>Every access lies between {@link #enter} and {@link #leave}, and there is only one at a time.
 */
public final class SmPeer {
    private static final int IOVEC_BYTES = 16;

    public final SmAddress address;
    public final PeerHeap heap;

    final PeerFile segment;

    /** The channel for frames, if they take shared memory to this peer. */
    @Nullable
    SmChannel channel;

    private final SmEndpoint endpoint;
    private final StalledPeerKiller killer;

    /** A local and a remote {@code iovec}, and a word for probes to read into. */
    private final MemorySegment scratch = Arena.ofAuto().allocate(JAVA_LONG, 5);

    private boolean cmaProbed;
    private boolean cmaWorks;

    // The mapping of the peer's segment, the table in that segment, and this rank's guard in that table.
    private @Nullable SharedMapping mapping;
    private @Nullable ExposureTable table;
    private long guard;

    private boolean detached;
    private boolean shutOut;

    SmPeer(SmEndpoint endpoint, SmAddress address) {
        this.endpoint = endpoint;
        this.address = address;
        this.segment = endpoint.find(address.segment());
        this.heap = new PeerHeap(endpoint.find(address.heap()));
        this.killer = new StalledPeerKiller(endpoint.config.failureLimit());
    }

    /** Whether the peer is running on this host, and this rank can map its memory. */
    public boolean isReachable() {
        return (segment.wasPassed() || address.userId() == endpoint.address.userId()) && segment.isHeld();
    }

    public boolean canMap() {
        return endpoint.config.mapPeers();
    }

    /** Whether the kernel lets this process read and write the peer's. Tried once, on first use. */
    public boolean canCopyAcross() {
        if (!cmaProbed && endpoint.config.crossProcessCopy()) {
            cmaProbed = true;
            cmaWorks = probeCma();
        }
        return cmaWorks;
    }

    public boolean ringCompetes() {
        return endpoint.config.ringCompetes();
    }

    /** Whether the peer is gone. This also reads its memory, which a killed process loses before its files. */
    public boolean hasEnded() {
        return !segment.isHeld() || (cmaWorks && !canRead(address.nonceAddress()));
    }

    /** Whether the kernel copies the byte at this address. It does not from some mappings that drivers make. */
    public boolean canRead(long remote) {
        return copyAcross(false, probeWord(), remote, 1, MemorySegment.NULL);
    }

    /**
     * Maps the peer's segment and takes a guard there, unless that is done.
     *
     * @throws SystemException if the peer is gone or disconnected, or has no guard left
     */
    public void attach() {
        if (table == null) {
            ExposureTable mapped = new ExposureTable(mapSegment().address + SegmentLayout.TABLE_OFFSET);
            guard = mapped.guardOf(endpoint.address.segment());
            if (guard == ExposureTable.NO_GUARD) {
                throw new SystemException("over " + ExposureTable.GUARDS
                        + " ranks of one host access the same rank's memory; use --transport ofi");
            }
            table = mapped;
        }
    }

    /**
     * Maps the peer's segment unless that is done.
     *
     * @throws SystemException if the peer is gone or disconnected
     */
    NativeView mapSegment() {
        if (detached) {
            throw segment.name.gone();
        }
        if (mapping == null) {
            mapping = SharedMapping.acquire(segment, 0, SegmentLayout.length(address.ringCapacity()));
        }
        return mapping.view();
    }

    /** Begins an access to the buffer of a message. Returns false if the peer has taken its buffers back. */
    public boolean enter() {
        return enter(SmEndpoint.MESSAGE_SLOT, SmEndpoint.MESSAGE_SERIAL);
    }

    /** Begins an access to an exposure. Returns false if it is withdrawn, or either rank has given up on the other. */
    public boolean enter(int slot, long serial) {
        return table != null && table.enter(guard, slot, serial);
    }

    public void leave() {
        ExposureTable.leave(guard);
    }

    /** Whether this rank has given up on the peer. */
    public boolean isDisconnected() {
        return detached;
    }

    /** Whether the peer has given up on this rank. */
    public boolean hasBarredThisRank() {
        return table != null && ExposureTable.isBarred(guard);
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
     * Copies less than 2 GiB between the two processes.
     *
     * @param pinned a segment to keep open meanwhile, or {@link MemorySegment#NULL} if the local memory cannot be freed
     * @return false if either range is not mapped, or the peer is gone
     */
    public boolean copyAcross(boolean write, long local, long remote, long length, MemorySegment pinned) {
        long vectors = scratch.address();
        NativeMemory.putLong(vectors, local);
        NativeMemory.putLong(vectors + Long.BYTES, length);
        NativeMemory.putLong(vectors + IOVEC_BYTES, remote);
        NativeMemory.putLong(vectors + IOVEC_BYTES + Long.BYTES, length);
        Syscall copy = write ? Syscall.PROCESS_VM_WRITEV : Syscall.PROCESS_VM_READV;
        return copy.call(segment.name.pid(), vectors, 1, vectors + IOVEC_BYTES, 1, 0, pinned) == length;
    }

    /** Ends both frames and accesses, in both directions, and returns whether the peer has left this rank's memory. */
    public boolean tryDisconnect() {
        // Barring comes first, because it works when the heap is full. Ranks of other hosts must not use up the guards.
        shutOut = shutOut || (channel == null && !isReachable()) || endpoint.table.tryBar(segment, killer);
        detach();
        return shutOut;
    }

    /** Follows the withdrawal of all that this rank exposes, so there is no need to bar the peer. */
    void close() {
        shutOut = true;
        detach();
    }

    private void detach() {
        detached = true;
        table = null;
        if (channel != null) {
            channel.close();
        }
        SharedMapping mapped = mapping;
        if (mapped != null) {
            mapping = null;
            mapped.release();
        }
        heap.close();
        segment.release();
    }

    private long probeWord() {
        return scratch.address() + 2 * IOVEC_BYTES;
    }

    /** Writes only once reading has shown that the process id is the peer's. */
    private boolean probeCma() {
        boolean allowed = copyAcross(false, probeWord(), address.nonceAddress(), Long.BYTES, MemorySegment.NULL)
                && NativeMemory.getLong(probeWord()) == address.id()
                && copyAcross(true, probeWord(), address.nonceAddress(), Long.BYTES, MemorySegment.NULL);
        if (!allowed) {
            System.getLogger("io.jmpi.sm")
                    .log(
                            System.Logger.Level.DEBUG,
                            "process_vm_readv or process_vm_writev to process " + segment.name.pid()
                                    + " is refused, so large transfers outside Mpi.allocate are copied twice;"
                                    + " check kernel.yama.ptrace_scope and the container's security profile");
        }
        return allowed;
    }
}
