package io.jmpi.btl.sm;

import io.jmpi.btl.TransportException;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.Completion.Failure;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaPeer;
import org.jspecify.annotations.Nullable;

/** This rank's seat in a peer's {@link Ledger}, and its ways into that peer's memory. */
final class SmRmaPeer implements RmaPeer {
    final SmRma btl;
    final PeerHeap heap;
    final PeerProcess process;
    final PeerFile ledgerFile;
    final Eviction eviction;

    private final SmRmaCard card;
    private final boolean onThisHost;
    private @Nullable Ledger ledger;
    private long seat;
    private boolean abandoned;
    private String cause = "";

    SmRmaPeer(SmRma btl, SmRmaCard card) {
        this.btl = btl;
        this.card = card;
        this.heap = new PeerHeap(btl.files.find(card.heap()));
        this.ledgerFile = btl.files.find(card.ledger());
        this.eviction = new Eviction(ledgerFile, btl.config.failureLimit());
        this.process = new PeerProcess(ledgerFile, card.ledgerAddress() + Ledger.NONCE_OFFSET);
        this.onThisHost = isReachable();
    }

    @Override
    public @Nullable RemoteMemory attach(byte[] descriptor) {
        Grant grant = Grant.decode(descriptor, card.ledger().nonce());
        if (abandoned || !isReachable()) {
            return null;
        }
        try {
            takeSeat();
            return fastestWayTo(grant);
        } catch (TransportException unmappable) {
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
        Ledger visited = ledger;
        if (visited != null) {
            ledger = null;
            visited.unmap();
        }
        heap.close();
    }

    /** Keeps the memory from being taken back until {@link #leave}, or else fails the operation and returns false. */
    boolean enter(Grant grant, Completion completion) {
        if (ledger == null) {
            completion.failed(Failure.PEER, cause);
            return false;
        }
        if (!Ledger.enter(seat, grant)) {
            completion.failed(Failure.PEER, "the target has given up on this rank");
            return false;
        }
        if (!ledger.stands(grant)) {
            leave();
            completion.failed(Failure.REVOKED, "the target no longer exposes this memory");
            return false;
        }
        return true;
    }

    void leave() {
        Ledger.leave(seat);
    }

    private void takeSeat() {
        if (ledger == null) {
            Ledger visited = Ledger.visit(ledgerFile);
            try {
                seat = visited.seatOf(btl.card.ledger());
            } catch (TransportException full) {
                visited.unmap();
                throw full;
            }
            ledger = visited;
        }
    }

    private @Nullable RemoteMemory fastestWayTo(Grant grant) {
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
        return copies ? new CrossProcessMemory(this, grant) : null;
    }
}
