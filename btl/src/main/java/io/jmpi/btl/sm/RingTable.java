package io.jmpi.btl.sm;

import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NativeView;

/**
 * The table in a rank's segment that says which sender has each of its rings.
 *
 * <p>A sender takes a free ring. If the receiver recalls it, the sender returns it, and the receiver reads it to its
 * end and frees it. The receiver never takes a ring from a live sender, which may be frozen in the middle of a write.
 * So a write to a ring checks nothing here.
 */
final class RingTable {
    static final int RINGS = 32;
    static final int NO_RING = -1;
    static final long NO_SENDER = 0;

    /** The notice, in the receiver's queue, that a ring has been taken or returned. */
    static final long CHANGE_NOTICE = 1L << 32;

    /** The notice, in a sender's queue, that one of its rings has been recalled. */
    static final long RECALL_NOTICE = 1L << 33;

    private static final int ENTRY_BYTES = 2 * Long.BYTES;
    private static final int STATE = Long.BYTES;
    private static final long TAKEN = 0;
    private static final long RECALLED = 1;
    private static final long RETURNED = 2;

    private final NativeView segment;

    RingTable(NativeView segment) {
        this.segment = segment;
    }

    /** Returns a ring, or {@link #NO_RING}. One atomic step both takes it and names its sender, which may die here. */
    int take(long sender) {
        for (int ring = 0; ring < RINGS; ring++) {
            if (senderOf(ring) == NO_SENDER
                    && NativeMemory.compareAndSetLong(segment.address + entry(ring), NO_SENDER, sender)) {
                return ring;
            }
        }
        return NO_RING;
    }

    long senderOf(int ring) {
        return segment.getLongAcquire(entry(ring));
    }

    /** Returns false if the ring has been recalled before. */
    boolean recall(int ring) {
        return NativeMemory.compareAndSetLong(segment.address + entry(ring) + STATE, TAKEN, RECALLED);
    }

    boolean isRecalled(int ring) {
        return segment.getLongAcquire(entry(ring) + STATE) == RECALLED;
    }

    void giveBack(int ring) {
        segment.putLongRelease(entry(ring) + STATE, RETURNED);
    }

    boolean isReturned(int ring) {
        return segment.getLongAcquire(entry(ring) + STATE) == RETURNED;
    }

    /** The ring's memory must have been zeroed. */
    void free(int ring) {
        segment.putLong(entry(ring) + STATE, TAKEN);
        segment.putLongRelease(entry(ring), NO_SENDER);
    }

    private static int entry(int ring) {
        return SegmentLayout.RING_TABLE_OFFSET + ring * ENTRY_BYTES;
    }
}
