package io.jmpi.btl.sm;

import io.jmpi.sys.SystemException;
import java.time.Duration;

/**
 * Settings of the shared-memory transport.
 *
 * @param ringCapacity bytes in each ring that this rank reads: a power of two
 * @param mapPeers whether to copy through mappings of peers' shared heaps
 * @param crossProcessCopy whether to try {@code process_vm_readv} and {@code process_vm_writev}
 * @param ringCompetes whether a message may take the ring in place of those calls, if that is measured to be faster
 * @param failureLimit how long a peer may stand still in the middle of a copy, or zero for no limit
 */
public record SmConfig(
        int ringCapacity, boolean mapPeers, boolean crossProcessCopy, boolean ringCompetes, Duration failureLimit) {
    public static final int MIN_RING_CAPACITY = 4 << 10;
    public static final int MAX_RING_CAPACITY = 16 << 20;

    public SmConfig {
        checkRingCapacity(ringCapacity);
    }

    public SmConfig(int ringCapacity, boolean mapPeers, boolean crossProcessCopy) {
        this(ringCapacity, mapPeers, crossProcessCopy, false, Duration.ZERO);
    }

    static void checkRingCapacity(int capacity) {
        if (Integer.bitCount(capacity) != 1 || capacity < MIN_RING_CAPACITY || capacity > MAX_RING_CAPACITY) {
            throw new SystemException("a ring of " + capacity + " bytes is not a power of two from " + MIN_RING_CAPACITY
                    + " to " + MAX_RING_CAPACITY);
        }
    }
}
