package io.jmpi.btl.sm.rma;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.btl.sm.SmConfig;
import io.jmpi.btl.sm.copy.CmaPeer;
import io.jmpi.btl.sm.copy.ExposureTable;
import io.jmpi.btl.sm.copy.PeerFile;
import io.jmpi.btl.sm.copy.PeerHeap;
import io.jmpi.btl.sm.copy.SmRemoteKey;
import io.jmpi.btl.sm.copy.StalledPeerKiller;
import io.jmpi.sys.SystemException;
import org.jspecify.annotations.Nullable;

/** This rank's seat in a peer's {@link ExposureTable}, and its ways into that peer's memory. */
final class SmRmaPeer implements RmaPeer {
    final SmRma btl;
    final PeerHeap heap;
    final CmaPeer process;
    final PeerFile ledgerFile;
    final StalledPeerKiller eviction;

    private final SmRmaAddress card;
    private final boolean onThisHost;
    private @Nullable ExposureTable ledger;
    private long seat;
    private boolean abandoned;
    private String cause = "";

    SmRmaPeer(SmRma btl, SmRmaAddress card) {
        this.btl = btl;
        this.card = card;
        this.heap = new PeerHeap(btl.files.find(card.heap()));
        this.ledgerFile = btl.files.find(card.ledger());
        this.eviction = new StalledPeerKiller(ledgerFile, btl.config.failureLimit());
        this.process = new CmaPeer(ledgerFile, card.ledgerAddress() + ExposureTable.NONCE_OFFSET);
        this.onThisHost = isReachable();
    }

    @Override
    public @Nullable RemoteMemory attach(byte[] descriptor) {
        SmRemoteKey grant = SmRemoteKey.decode(descriptor, card.ledger().nonce());
        if (abandoned || !isReachable()) {
            return null;
        }
        try {
            takeSeat();
            return fastestWayTo(grant);
        } catch (SystemException unmappable) {
            System.getLogger("io.jmpi.sm")
                    .log(System.Logger.Level.DEBUG, "A peer's window cannot be mapped: " + unmappable.getMessage());
            return null;
        }
    }

    @Override
    public boolean hasEnded() {
        return onThisHost && process.hasEnded();
    }

    @Override
    public void disconnect(String why, boolean hasClosed) {
        if (!abandoned) {
            btl.bar(this);
        }
        abandon(why);
    }

    /** Whether this rank can map the peer's memory. */
    boolean isReachable() {
        return (ledgerFile.wasPassed() || card.userId() == btl.card.userId()) && ledgerFile.isHeld();
    }

    /** Unmaps the peer's memory, and has every later operation fail. */
    void abandon(String why) {
        if (!abandoned) {
            abandoned = true;
            cause = why;
        }
        ExposureTable visited = ledger;
        if (visited != null) {
            ledger = null;
            visited.unmap();
        }
        heap.close();
    }

    /** Keeps the memory from being taken back until {@link #leave}, or else fails the operation and returns false. */
    boolean enter(SmRemoteKey grant, Completion completion) {
        if (ledger == null) {
            completion.failed(CompletionStatus.PEER_FAILED, cause);
            return false;
        }
        if (!ExposureTable.enter(seat, grant)) {
            completion.failed(CompletionStatus.PEER_FAILED, "the target has given up on this rank");
            return false;
        }
        if (!ledger.stands(grant)) {
            leave();
            completion.failed(CompletionStatus.TRANSFER_FAILED, "the target no longer exposes this memory");
            return false;
        }
        return true;
    }

    void leave() {
        ExposureTable.leave(seat);
    }

    private void takeSeat() {
        if (ledger == null) {
            ExposureTable visited = ExposureTable.visit(ledgerFile);
            try {
                seat = visited.seatOf(btl.card.ledger());
            } catch (SystemException full) {
                visited.unmap();
                throw full;
            }
            ledger = visited;
        }
    }

    private @Nullable RemoteMemory fastestWayTo(SmRemoteKey grant) {
        SmConfig config = btl.config;
        if (card.equals(btl.card)) {
            return new MappedMemory(this, grant, grant.address());
        }
        if (config.mapPeers() && grant.isInHeap()) {
            return new MappedMemory(this, grant, heap.addressOf(grant.heapOffset(), grant.length()));
        }
        if (config.mapPeers() && card.ledger().isOfThisProcess()) {
            return new MappedMemory(this, grant, grant.address());
        }
        boolean copies = config.crossProcessCopy()
                && process.isAccessible()
                && (grant.length() == 0 || process.canRead(grant.address()));
        return copies ? new CmaMemory(this, grant) : null;
    }
}
