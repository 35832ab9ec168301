package io.jmpi.btl.sm.copy;

import io.jmpi.btl.memory.HeapRegions;
import io.jmpi.btl.memory.Memory;
import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;

/**
 * Permission to access a range of a rank's memory, for as long as that rank's {@link ExposureTable} has {@code serial}
 * in {@code slot}. Slots are reused, but serial numbers are not.
 *
 * @param owner the {@link SmAddress#id} of that rank
 * @param address where the range lies in the owner's process
 * @param heapOffset where it lies in the owner's {@code SharedHeap}, or {@link Memory#NOWHERE}
 */
public record SmRemoteKey(long owner, int slot, long serial, long address, long heapOffset, long length) {
    private static final int LENGTH = 5 * Long.BYTES + Integer.BYTES;

    public static SmRemoteKey decode(byte[] descriptor, long expectedOwner) {
        if (descriptor.length != LENGTH) {
            throw new SystemException(
                    "a descriptor of shared memory has " + descriptor.length + " bytes, not " + LENGTH);
        }
        ByteBuffer in = ByteBuffer.wrap(descriptor);
        SmRemoteKey key =
                new SmRemoteKey(in.getLong(), in.getInt(), in.getLong(), in.getLong(), in.getLong(), in.getLong());
        boolean wellFormed = key.slot > 0
                && key.slot < ExposureTable.SLOTS
                && key.serial > 0
                && key.length >= 0
                && (!key.isInHeap() || HeapRegions.holds(key.heapOffset, key.length));
        if (key.owner != expectedOwner || !wellFormed) {
            throw new SystemException(
                    "a descriptor of shared memory is damaged, or its owner is not " + expectedOwner + ": " + key);
        }
        return key;
    }

    public byte[] encode() {
        return ByteBuffer.allocate(LENGTH)
                .putLong(owner)
                .putInt(slot)
                .putLong(serial)
                .putLong(address)
                .putLong(heapOffset)
                .putLong(length)
                .array();
    }

    public boolean isInHeap() {
        return heapOffset != Memory.NOWHERE;
    }
}
