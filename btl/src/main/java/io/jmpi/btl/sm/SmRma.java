package io.jmpi.btl.sm;

import io.jmpi.accelerator.Span;
import io.jmpi.btl.Nonce;
import io.jmpi.btl.rma.Exposed;
import io.jmpi.btl.rma.RmaBtl;
import io.jmpi.btl.rma.RmaPeer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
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
    final SmRmaCard card;

    private final SharedHeap heap;
    private final Ledger ledger;
    private final MemorySegment scratch = Arena.ofAuto().allocate(SCRATCH_BYTES, Ring.LINE);
    private final BitSet slotsInUse = new BitSet();
    private final Set<Exposure> exposures = new HashSet<>();
    private final List<SmRmaPeer> peers = new ArrayList<>();
    private long lastSerial;
    private boolean closed;

    /** Peers will be able to map what is exposed of {@code heap}, which stays the caller's to close. */
    public SmRma(SmConfig config, SharedHeap heap) {
        this.config = config;
        this.heap = heap;
        MemoryFile file = MemoryFile.create(Nonce.next());
        try {
            ledger = Ledger.create(file);
        } catch (RuntimeException e) {
            Linux.close(file.fd());
            throw e;
        }
        card = new SmRmaCard(Linux.userId(), file, heap.file(), ledger.address());
    }

    @Override
    public byte[] card() {
        return card.encode();
    }

    /** The card may be this rank's own, or that of a rank on another host, none of whose memory can be attached. */
    @Override
    public RmaPeer connect(byte[] peerCard) {
        checkOpen();
        SmRmaPeer peer = new SmRmaPeer(this, SmRmaCard.decode(peerCard));
        peers.add(peer);
        return peer;
    }

    /** Unified memory is refused along with device memory, since the kernel cannot copy pages that a device holds. */
    @Override
    public @Nullable Exposed expose(Span span, long offset, long length) {
        checkOpen();
        Objects.checkFromIndexSize(offset, length, span.length());

        int slot = slotsInUse.nextClearBit(0);
        if (span.location().isOnDevice() || slot == Ledger.SLOTS) {
            return null;
        }
        long address = span.address() + offset;
        Grant grant =
                new Grant(card.ledger().nonce(), slot, ++lastSerial, address, heap.offsetOf(address, length), length);
        Exposure exposure = new Exposure(grant);
        slotsInUse.set(slot);
        exposures.add(exposure);
        ledger.publish(grant);
        return exposure;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        List.copyOf(exposures).forEach(Exposure::close);
        peers.forEach(peer -> peer.abandon("this rank has closed its transport"));
        ledger.unmap();
        Linux.close(card.ledger().fd());
    }

    /** The address of {@link #SCRATCH_BYTES} that the operation in progress may use. */
    long scratch() {
        return scratch.address();
    }

    /** Keeps a peer out of all that this rank exposes, now and later. */
    void bar(SmRmaCard peer) {
        if (reaches(peer)) {
            Ledger.bar(ledger.seatOf(peer.ledger()), config.failureLimit());
        }
    }

    boolean reaches(SmRmaCard peer) {
        return peer.userId() == card.userId() && peer.ledger().isVisible();
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the transport is closed");
        }
    }

    private final class Exposure implements Exposed {
        private final Grant grant;

        Exposure(Grant grant) {
            this.grant = grant;
        }

        @Override
        public byte[] descriptor() {
            return grant.encode();
        }

        @Override
        public void close() {
            if (exposures.remove(this)) {
                ledger.withdraw(grant, config.failureLimit());
                slotsInUse.clear(grant.slot());
            }
        }
    }
}
