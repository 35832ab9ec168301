package io.jmpi.btl.sm;

import io.jmpi.btl.TransportException;

/** The ring that this rank has taken in a peer's {@link Mailbox}, with that peer's doorbell. */
final class Outbox {
    final long ring;
    final RingWriter writer;
    final Doorbell doorbell;

    private final long header;
    private final int ringFootprint;

    Outbox(SmCard peer, PeerFile mailbox, long ownNonce) {
        ringFootprint = Ring.footprint(peer.ringCapacity());
        header = mailbox.map(0, Mailbox.HEADER_LENGTH);
        try {
            int index = takeRing(ownNonce);
            ring = mailbox.map(Mailbox.ringOffset(index, peer.ringCapacity()), ringFootprint);
        } catch (RuntimeException | Error e) {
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

    private int takeRing(long ownNonce) {
        int index = Mailbox.ringOf(header, ownNonce);
        if (index == Mailbox.NO_RING) {
            throw new TransportException(
                    "over " + Mailbox.MAX_RINGS + " ranks of one host send to the same rank; use --transport ofi");
        }
        return index;
    }
}
