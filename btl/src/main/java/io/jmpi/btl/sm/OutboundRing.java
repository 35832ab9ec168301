package io.jmpi.btl.sm;

import io.jmpi.btl.Doorbell;
import io.jmpi.sys.Linux;

/** The ring that this rank has taken in a peer's segment, with that peer's doorbell. */
final class OutboundRing {
    final RingWriter writer;
    final Doorbell doorbell;

    private final long ring;
    private final int footprint;

    OutboundRing(SmPeer peer, long ownId) {
        int capacity = peer.address.ringCapacity();
        long header = peer.attach();
        footprint = RingLayout.footprint(capacity);
        ring = peer.segment.map(SegmentLayout.ringOffset(SegmentLayout.ringOf(header, ownId), capacity), footprint);
        writer = new RingWriter(ring, capacity);
        doorbell = new Doorbell(header + SegmentLayout.DOORBELL_OFFSET);
    }

    void close() {
        Linux.unmap(ring, footprint);
    }
}
