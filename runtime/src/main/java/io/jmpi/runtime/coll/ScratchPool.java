package io.jmpi.runtime.coll;

import io.jmpi.btl.memory.AllocatedMemory;
import io.jmpi.btl.memory.SharedHeap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * A rank's scratch memory. It lies in the shared heap, so peers read it in place and a fabric registers it once. Blocks
 * come in powers of two and are reused, and only so much is kept idle. Thread-safe.
 */
public final class ScratchPool {
    private static final long SMALLEST_BYTES = 4 << 10;
    private static final long MAX_IDLE_BYTES = 64 << 20;

    private final SharedHeap heap;
    private final List<ArrayDeque<AllocatedMemory>> idleBySize = new ArrayList<>();
    private long idleBytes;
    private long bytes;
    private boolean closed;

    ScratchPool(SharedHeap heap) {
        this.heap = heap;
    }

    /** How much there is, idle or not. */
    public synchronized long bytes() {
        return bytes;
    }

    /** Frees what is idle, and from now on what comes back. */
    synchronized void close() {
        closed = true;
        idleBySize.forEach(idle -> idle.forEach(this::free));
        idleBySize.clear();
    }

    public synchronized AllocatedMemory take(long needed) {
        int order = orderOf(needed);
        AllocatedMemory block = idle(order).pollLast();
        if (block == null) {
            block = new AllocatedMemory(heap, 1L << order);
            bytes += 1L << order;
        } else {
            idleBytes -= 1L << order;
        }
        return block;
    }

    public synchronized void give(AllocatedMemory block) {
        long length = block.range().length();
        if (closed || idleBytes + length > MAX_IDLE_BYTES) {
            free(block);
        } else {
            idleBytes += length;
            idle(orderOf(length)).addLast(block);
        }
    }

    private void free(AllocatedMemory block) {
        bytes -= block.range().length();
        block.close();
    }

    private ArrayDeque<AllocatedMemory> idle(int order) {
        while (idleBySize.size() <= order) {
            idleBySize.add(new ArrayDeque<>(0));
        }
        return idleBySize.get(order);
    }

    private static int orderOf(long length) {
        return Long.SIZE - Long.numberOfLeadingZeros(Math.max(length, SMALLEST_BYTES) - 1);
    }
}
