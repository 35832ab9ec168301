package io.jmpi.btl.sm;

import io.jmpi.sys.NativeMemory;

/**
 * The layout of the file through which a rank receives frames. The file is sparse: a ring costs memory only once a
 * sender has taken it.
 *
 * <pre>
 * 0       the owner's nonce, which peers read to try out cross-process copies
 * 128     the {@code Doorbell}
 * 256     how many rings senders have taken
 * 384     a spare word, on which the owner rehearses shutting a {@link Gate}
 * 4096    for each taken ring, its sender's nonce
 * 65536   the rings, each on a boundary that suits any page size
 * </pre>
 */
final class SegmentLayout {
    static final int NONCE_OFFSET = 0;
    static final int DOORBELL_OFFSET = 2 * RingLayout.LINE;
    static final int RINGS_TAKEN_OFFSET = 4 * RingLayout.LINE;
    static final int SPARE_OFFSET = 6 * RingLayout.LINE;
    static final int HEADER_LENGTH = 65536;
    static final int MAX_RINGS = 2048;

    static final int NO_RING = -1;

    private static final int SENDERS_OFFSET = 4096;

    private SegmentLayout() {}

    static long length(int ringCapacity) {
        return ringOffset(MAX_RINGS, ringCapacity);
    }

    static long senderOffset(int ring) {
        return SENDERS_OFFSET + (long) ring * Long.BYTES;
    }

    /**
     * Finds or takes the ring of a sender, and returns its index, or {@link #NO_RING} if all are taken. The owner may
     * do so in the sender's place. Taking and signing are one step, so that a sender who dies here leaves no gap before
     * later rings.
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
        return NO_RING;
    }

    /** The index of the ring that a sender has taken, or {@link #NO_RING}. */
    static int findRing(long header, long sender) {
        for (int index = 0; index < MAX_RINGS; index++) {
            long taker = NativeMemory.getLongAcquire(header + senderOffset(index));
            if (taker == sender || taker == 0) {
                return taker == 0 ? NO_RING : index;
            }
        }
        return NO_RING;
    }

    static long ringOffset(int ring, int ringCapacity) {
        long stride = (RingLayout.footprint(ringCapacity) + HEADER_LENGTH - 1L) & -HEADER_LENGTH;
        return HEADER_LENGTH + ring * stride;
    }
}
