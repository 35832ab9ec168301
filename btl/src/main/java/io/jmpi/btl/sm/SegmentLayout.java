package io.jmpi.btl.sm;

import io.jmpi.btl.sm.copy.ExposureTable;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.SystemException;

/**
 * The layout of a rank's segment, the file through which it receives frames and guards its memory. The file is sparse,
 * so a ring or a part of the table costs memory only once it is used.
 *
 * <pre>
 * 0         the owner's nonce, which peers read to probe cross-process copies
 * 128       the {@code Doorbell}
 * 256       how many rings senders have taken
 * 4096      for each taken ring, its sender's nonce
 * 65536     the {@link ExposureTable}
 * 1114112   the rings, each on a boundary that suits any page size
 * </pre>
 */
final class SegmentLayout {
    private static final int ALIGNMENT = 65536;
    private static final int SENDERS_OFFSET = 4096;

    static final int NONCE_OFFSET = 0;
    static final int DOORBELL_OFFSET = 2 * RingLayout.LINE;
    static final int RINGS_TAKEN_OFFSET = 4 * RingLayout.LINE;
    static final int TABLE_OFFSET = ALIGNMENT;
    static final int HEADER_LENGTH = TABLE_OFFSET + ExposureTable.LENGTH;
    static final int MAX_RINGS = 2048;

    private SegmentLayout() {}

    static long senderOffset(int ring) {
        return SENDERS_OFFSET + (long) ring * Long.BYTES;
    }

    /**
     * Finds or takes the ring of a sender, and returns its index. One atomic step both takes a ring and names its
     * sender, so that a sender that dies here leaves no gap before later rings.
     */
    static int ringOf(long header, long sender) {
        for (int index = 0; index < MAX_RINGS; index++) {
            if (NativeMemory.compareAndSetLong(header + senderOffset(index), 0, sender)) {
                NativeMemory.getAndAddInt(header + RINGS_TAKEN_OFFSET, 1);
                return index;
            }
            if (NativeMemory.getLongAcquire(header + senderOffset(index)) == sender) {
                return index;
            }
        }
        throw new SystemException(
                "over " + MAX_RINGS + " ranks of one host send to the same rank; use --transport ofi");
    }

    static long ringOffset(int ring, int ringCapacity) {
        long stride = (RingLayout.footprint(ringCapacity) + ALIGNMENT - 1L) & -ALIGNMENT;
        return HEADER_LENGTH + ring * stride;
    }
}
