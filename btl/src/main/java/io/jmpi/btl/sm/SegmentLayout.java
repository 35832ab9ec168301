package io.jmpi.btl.sm;

import io.jmpi.btl.sm.copy.ExposureTable;

/**
 * The layout of a rank's segment, the file through which it receives frames and guards its memory. Its length does not
 * depend on the number of ranks. The file is sparse, so each part costs memory only once it is used.
 *
 * <pre>
 * 0         the {@code Doorbell}
 * 128       the owner's nonce, which peers read to probe cross-process copies
 * 256       the {@link RingTable}
 * 65536     the {@link ExposureTable}
 * 1114112   the shared queue
 * then      the rings, each on a boundary that suits any page size
 * </pre>
 */
final class SegmentLayout {
    private static final int ALIGNMENT = 65536;

    /** Enough for a short frame from each of hundreds of ranks at once. */
    private static final int SHORT_CELLS = 256;

    private static final int SHORT_CELL_BYTES = 1024;
    private static final int LONG_CELLS = 32;

    static final int NONCE_OFFSET = 2 * RingLayout.LINE;
    static final int RING_TABLE_OFFSET = 4 * RingLayout.LINE;
    static final int TABLE_OFFSET = ALIGNMENT;
    static final int QUEUE_OFFSET = TABLE_OFFSET + ExposureTable.LENGTH;

    private SegmentLayout() {}

    /** A long cell takes any frame that a ring does. */
    static QueueLayout queue(int ringCapacity) {
        int longBytes = RingLayout.frameBytes(RingLayout.maxFrameLength(ringCapacity));
        return new QueueLayout(QUEUE_OFFSET, SHORT_CELLS, SHORT_CELL_BYTES, LONG_CELLS, longBytes);
    }

    static int ringOffset(int ring, int ringCapacity) {
        return align(queue(ringCapacity).end()) + ring * ringStride(ringCapacity);
    }

    static int ringStride(int ringCapacity) {
        return align(RingLayout.footprint(ringCapacity));
    }

    static int length(int ringCapacity) {
        return ringOffset(RingTable.RINGS, ringCapacity);
    }

    private static int align(int bytes) {
        return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
    }
}
