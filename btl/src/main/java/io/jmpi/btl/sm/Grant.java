package io.jmpi.btl.sm;

import io.jmpi.btl.TransportException;
import java.nio.ByteBuffer;

/**
 * Leave to access a range of a rank's memory, for as long as that rank's {@link Ledger} has {@code serial} in
 * {@code slot}. Slots are used again, and serial numbers are not.
 *
 * @param owner the nonce of that ledger
 * @param address where the range lies in the owner's process
 * @param heapOffset where it lies in the owner's {@link SharedHeap}, or {@link HeapRegions#NOWHERE}
 */
record Grant(long owner, int slot, long serial, long address, long heapOffset, long length) {
    private static final int LENGTH = 5 * Long.BYTES + Integer.BYTES;

    static Grant decode(byte[] descriptor, long expectedOwner) {
        if (descriptor.length != LENGTH) {
            throw new TransportException(
                    "a descriptor of shared memory has " + descriptor.length + " bytes, not " + LENGTH);
        }
        ByteBuffer in = ByteBuffer.wrap(descriptor);
        Grant grant = new Grant(in.getLong(), in.getInt(), in.getLong(), in.getLong(), in.getLong(), in.getLong());
        if (grant.owner != expectedOwner || !grant.isWellFormed()) {
            throw new TransportException("a descriptor of shared memory is damaged, or is another rank's");
        }
        return grant;
    }

    byte[] encode() {
        return ByteBuffer.allocate(LENGTH)
                .putLong(owner)
                .putInt(slot)
                .putLong(serial)
                .putLong(address)
                .putLong(heapOffset)
                .putLong(length)
                .array();
    }

    boolean isInHeap() {
        return heapOffset != HeapRegions.NOWHERE;
    }

    private boolean isWellFormed() {
        return slot >= 0
                && slot < Ledger.SLOTS
                && serial > 0
                && length >= 0
                && (!isInHeap() || HeapRegions.holds(heapOffset, length));
    }
}
