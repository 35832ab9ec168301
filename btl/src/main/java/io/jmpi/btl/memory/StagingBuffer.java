package io.jmpi.btl.memory;

import java.util.ArrayDeque;

/** Host memory on loan from a {@link StagingPool}. */
public final class StagingBuffer {
    private final ArrayDeque<StagingBuffer> freeList;
    private final long address;
    private final int capacity;
    private final long slab;
    boolean taken;

    StagingBuffer(ArrayDeque<StagingBuffer> freeList, long address, int capacity, long slab) {
        this.freeList = freeList;
        this.address = address;
        this.capacity = capacity;
        this.slab = slab;
    }

    public long address() {
        return address;
    }

    /** A power of two, and at least the bytes that were asked for. */
    public int capacity() {
        return capacity;
    }

    /** What the pool's registrar returned for this buffer's slab, or 0 if the pool has none. */
    public long slab() {
        return slab;
    }

    /** Gives the buffer back, under the lock of the pool's owner. No device or NIC may still be using it. */
    public void release() {
        if (!taken) {
            throw new IllegalStateException(
                    "the staging buffer at 0x" + Long.toHexString(address) + " is already free");
        }
        taken = false;
        freeList.push(this);
    }
}
