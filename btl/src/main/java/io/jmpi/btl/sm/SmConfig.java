package io.jmpi.btl.sm;

import io.jmpi.btl.TransportException;

/**
 * Settings of the shared-memory transport.
 *
 * @param ringCapacity bytes in each ring that this rank reads: a power of two
 * @param mapPeers whether to copy through mappings of peers' shared heaps
 * @param crossProcessCopy whether to try {@code process_vm_readv} and {@code process_vm_writev}
 */
public record SmConfig(int ringCapacity, boolean mapPeers, boolean crossProcessCopy) {
    public static final int MIN_RING_CAPACITY = 4 << 10;
    public static final int MAX_RING_CAPACITY = 16 << 20;

    public SmConfig {
        checkRingCapacity(ringCapacity);
    }

    static void checkRingCapacity(int capacity) {
        if (Integer.bitCount(capacity) != 1 || capacity < MIN_RING_CAPACITY || capacity > MAX_RING_CAPACITY) {
            throw new TransportException("a ring of " + capacity + " bytes is not a power of two from "
                    + MIN_RING_CAPACITY + " to " + MAX_RING_CAPACITY);
        }
    }
}
