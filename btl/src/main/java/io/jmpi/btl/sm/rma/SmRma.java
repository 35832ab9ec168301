package io.jmpi.btl.sm.rma;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.rma.RmaBtl;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.btl.rma.RmaRegistration;
import io.jmpi.btl.sm.RingLayout;
import io.jmpi.btl.sm.SmBtl;
import io.jmpi.btl.sm.SmConfig;
import io.jmpi.btl.sm.copy.ExposureTable;
import io.jmpi.btl.sm.copy.PeerFiles;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import io.jmpi.btl.sm.copy.StalledPeerKiller;
import io.jmpi.sys.Linux;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One-sided access between the ranks of one host, and of a rank to itself. The origin does all the work before its call
 * returns. It loads, stores and updates memory that it can map or that lies in its own process, and has the kernel copy
 * the rest, on which it offers no updates. Updates are atomic against any {@link CpuAtomics} call, in any process.
 */
public final class SmRma implements RmaBtl {
    /** Small enough to stay in the cache between the copy in and the copy out. */
    static final int SCRATCH_BYTES = 128 << 10;

    final SmConfig config;
    public final SmRmaAddress card;
    final PeerFiles files;

    private final SharedHeap heap;
    private final ExposureTable ledger;
    private final MemorySegment scratch = Arena.ofAuto().allocate(SCRATCH_BYTES, RingLayout.LINE);
    private final BitSet slotsInUse = new BitSet();

    /** By slot, with null where none stands. */
    private final List<@Nullable Exposure> exposures = new ArrayList<>();

    private final List<SmRmaPeer> peers = new ArrayList<>();
    private final ExposureTable.Evictions evictions = this::evictionOf;
    private long lastSerial;
    private boolean closed;
    private boolean released;

    /** Peers will be able to map what is exposed of {@code heap}, which stays the caller's to close. */
    public SmRma(SmConfig config, SharedHeap heap) {
        this.config = config;
        this.heap = heap;
        this.files = heap.peerFiles;
        MemoryFile file = files.takeLedger();
        try {
            ledger = ExposureTable.create(file);
        } catch (RuntimeException | Error e) {
            Linux.close(file.fd());
            throw e;
        }
        card = new SmRmaAddress(Linux.userId(), file, heap.file(), ledger.address());
    }

    /** Shares its peers with the transport for messages. */
    public SmRma(SmBtl messages) {
        this(messages.config, messages.heap);
    }

    @Override
    public byte[] address() {
        return card.encode();
    }

    /** The card may be this rank's own, or that of a rank on another host, none of whose memory can be attached. */
    @Override
    public RmaPeer connect(byte[] peerCard) {
        checkOpen();
        SmRmaPeer peer = new SmRmaPeer(this, SmRmaAddress.decode(peerCard));
        peers.add(peer);
        return peer;
    }

    /** Unified memory is refused along with device memory, since the kernel cannot copy pages that a device holds. */
    @Override
    public @Nullable RmaRegistration expose(BufferRange span, long offset, long length) {
        checkOpen();
        Objects.checkFromIndexSize(offset, length, span.length());

        int slot = slotsInUse.nextClearBit(0);
        if (span.location().isOnDevice() || slot == ExposureTable.SLOTS) {
            return null;
        }
        long address = span.address() + offset;
        SmRemoteKey grant = new SmRemoteKey(
                card.ledger().nonce(), slot, ++lastSerial, address, heap.offsetOf(address, length), length);
        Exposure exposure = new Exposure(grant);
        if (slot == exposures.size()) {
            exposures.add(null);
        }
        slotsInUse.set(slot);
        exposures.set(slot, exposure);
        ledger.publish(grant);
        return exposure;
    }

    /** First takes back all that is exposed, which works when the Java heap is full. It may be repeated. */
    @Override
    @SuppressWarnings("ForEachIterable") // an iterator would be allocated
    public void close() {
        closed = true;
        for (int slot = 0; slot < exposures.size(); slot++) {
            Exposure exposure = exposures.get(slot);
            if (exposure != null) {
                exposure.close();
            }
        }
        for (SmRmaPeer peer : peers) {
            peer.abandon("this rank has closed its transport");
        }
        if (!released) {
            released = true;
            ledger.unmap();
            Linux.close(card.ledger().fd());
        }
    }

    /** The address of {@link #SCRATCH_BYTES} that the operation in progress may use. */
    long scratch() {
        return scratch.address();
    }

    /** Keeps a peer out of all that this rank exposes, now and later. */
    void bar(SmRmaPeer peer) {
        if (!released && peer.isReachable()) {
            ExposureTable.bar(ledger.seatOf(peer.ledgerFile.name), peer.eviction);
        }
    }

    /** A visitor may be unknown, since it can finish making its first window with this rank before this rank does. */
    @SuppressWarnings("ForEachIterable") // an iterator would be allocated
    private StalledPeerKiller evictionOf(int pid, int fd, long nonce) {
        for (int index = 0; index < peers.size(); index++) {
            if (peers.get(index).ledgerFile.name.nonce() == nonce) {
                return peers.get(index).eviction;
            }
        }
        return new StalledPeerKiller(files.find(new MemoryFile(pid, fd, nonce)), config.failureLimit());
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the transport is closed");
        }
    }

    private final class Exposure implements RmaRegistration {
        private final SmRemoteKey grant;
        private boolean withdrawn;

        Exposure(SmRemoteKey grant) {
            this.grant = grant;
        }

        @Override
        public byte[] descriptor() {
            return grant.encode();
        }

        @Override
        public void close() {
            if (!withdrawn) {
                ledger.withdraw(grant, evictions);
                withdrawn = true;
                exposures.set(grant.slot(), null);
                slotsInUse.clear(grant.slot());
            }
        }
    }
}
