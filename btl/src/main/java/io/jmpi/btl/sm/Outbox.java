package io.jmpi.btl.sm;

import io.jmpi.btl.Raw;
import io.jmpi.btl.TransportException;

/** The ring that this rank has taken in a peer's {@link Mailbox}, with that peer's doorbell. */
final class Outbox {
    final long ring;
    final RingWriter writer;
    final Doorbell doorbell;

    private final long header;
    private final int ringFootprint;

    Outbox(SmCard peer, long ownNonce) {
        ringFootprint = Ring.footprint(peer.ringCapacity());
        header = peer.mailbox().map(0, Mailbox.HEADER_LENGTH);
        try {
            int index = takeRing(ownNonce);
            ring = peer.mailbox().map(Mailbox.ringOffset(index, peer.ringCapacity()), ringFootprint);
        } catch (RuntimeException e) {
            Linux.unmap(header, Mailbox.HEADER_LENGTH);
            throw e;
        }
        writer = new RingWriter(ring, peer.ringCapacity());
        doorbell = new Doorbell(header + Mailbox.DOORBELL_OFFSET);
    }

    void close() {
        Linux.unmap(ring, ringFootprint);
        Linux.unmap(header, Mailbox.HEADER_LENGTH);
    }

    /** Taking and signing are one step, so that a sender who dies here leaves no gap before later rings. */
    private int takeRing(long ownNonce) {
        for (int index = 0; index < Mailbox.MAX_RINGS; index++) {
            if (Raw.compareAndSetLong(header + Mailbox.senderOffset(index), 0, ownNonce)) {
                Raw.getAndAddInt(header + Mailbox.RINGS_TAKEN_OFFSET, 1);
                return index;
            }
        }
        throw new TransportException(
                "over " + Mailbox.MAX_RINGS + " ranks of one host send to the same rank; use --transport ofi");
    }
}
