package io.jmpi.btl.sm;

import io.jmpi.btl.Doorbell;
import io.jmpi.btl.sm.copy.PeerFile;
import io.jmpi.sys.Linux;
import io.jmpi.sys.SystemException;

/** The ring that this rank has taken in a peer's {@link SegmentLayout}, with that peer's doorbell. */
final class OutboundRing {
    final long ring;
    final RingWriter writer;
    final Doorbell doorbell;

    private final long header;
    private final int ringFootprint;

    OutboundRing(SmAddress peer, PeerFile mailbox, long ownNonce) {
        ringFootprint = RingLayout.footprint(peer.ringCapacity());
        header = mailbox.map(0, SegmentLayout.HEADER_LENGTH);
        try {
            int index = takeRing(ownNonce);
            ring = mailbox.map(SegmentLayout.ringOffset(index, peer.ringCapacity()), ringFootprint);
        } catch (RuntimeException | Error e) {
            Linux.unmap(header, SegmentLayout.HEADER_LENGTH);
            throw e;
        }
        writer = new RingWriter(ring, peer.ringCapacity());
        doorbell = new Doorbell(header + SegmentLayout.DOORBELL_OFFSET);
    }

    void close() {
        Linux.unmap(ring, ringFootprint);
        Linux.unmap(header, SegmentLayout.HEADER_LENGTH);
    }

    private int takeRing(long ownNonce) {
        int index = SegmentLayout.ringOf(header, ownNonce);
        if (index == SegmentLayout.NO_RING) {
            throw new SystemException("over " + SegmentLayout.MAX_RINGS
                    + " ranks of one host send to the same rank; use --transport ofi");
        }
        return index;
    }
}
