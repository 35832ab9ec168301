package io.jmpi.btl.sm;

import io.jmpi.btl.FrameCursor;
import io.jmpi.sys.Linux;

/** The receiver's side of the {@link RingTable}: it adopts the rings that senders take, and recalls idle ones. */
final class InboundRings {
    private final SmEndpoint endpoint;
    private final SmChannelTable channels;
    private final RingTable table;
    private final int capacity;

    /** Where each ring's next frame lay at the last review. */
    private final long[] reviewed = new long[RingTable.RINGS];

    InboundRings(SmEndpoint endpoint, SmChannelTable channels) {
        this.endpoint = endpoint;
        this.channels = channels;
        this.table = new RingTable(endpoint.segment);
        this.capacity = endpoint.config.ringCapacity();
    }

    /** Acts on the rings that have been taken or returned. Returns false if a returned one has yet to be drained. */
    boolean update() {
        boolean settled = true;
        for (int ring = 0; ring < RingTable.RINGS; ring++) {
            SmChannel sender = channels.find(table.senderOf(ring));
            if (sender == null) {
                continue;
            }
            if (!table.isReturned(ring)) {
                sender.adopt(endpoint.segment.address + SegmentLayout.ringOffset(ring, capacity), capacity);
            } else if (sender.tryRetireReader()) {
                free(ring);
            } else {
                settled = false;
            }
        }
        return settled;
    }

    /**
     * Makes room for the senders that use the queue. It frees the rings of senders that have ended. If that leaves none
     * free, it recalls one that has carried nothing since the last review.
     */
    void review() {
        boolean hasRoom = false;
        for (int ring = 0; ring < RingTable.RINGS; ring++) {
            if (channels.hasEnded(table.senderOf(ring))) {
                free(ring);
            }
            hasRoom |= table.senderOf(ring) == RingTable.NO_SENDER;
        }
        for (int ring = 0; ring < RingTable.RINGS; ring++) {
            SmChannel sender = channels.find(table.senderOf(ring));
            FrameCursor reader = sender == null ? null : sender.cursor();
            if (sender != null && reader != null) {
                if (!hasRoom && reader.nextFrame() == reviewed[ring] && table.recall(ring)) {
                    sender.announceRecall();
                    hasRoom = true;
                }
                reviewed[ring] = reader.nextFrame();
            }
        }
    }

    private void free(int ring) {
        Linux.punchHole(
                endpoint.address.segment().fd(),
                SegmentLayout.ringOffset(ring, capacity),
                SegmentLayout.ringStride(capacity));
        reviewed[ring] = 0;
        table.free(ring);
    }
}
