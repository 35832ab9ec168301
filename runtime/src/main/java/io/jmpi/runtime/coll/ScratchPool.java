package io.jmpi.runtime.coll;

import io.jmpi.btl.memory.OwnedMemory;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/**
 * A rank's scratch memory of one kind. That of the host lies in the shared heap, so peers read it in place and a fabric
 * registers it once. Blocks come in powers of two and are reused, and only so much is kept idle. Thread-safe.
 */
public final class ScratchPool {
    private static final long SMALLEST_BYTES = 4 << 10;
    private static final long MAX_IDLE_BYTES = 64 << 20;

    private final LongFunction<OwnedMemory> allocator;
    private final List<ArrayDeque<OwnedMemory>> idleBySize = new ArrayList<>();
    private long idleBytes;
    private long bytes;
    private boolean closed;

    ScratchPool(LongFunction<OwnedMemory> allocator) {
        this.allocator = allocator;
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

    /** It allocates outside its monitor, since a driver may take long, and {@link #give} runs under the rank's lock. */
    public OwnedMemory take(long needed) {
        int order = orderOf(needed);
        synchronized (this) {
            OwnedMemory block = idle(order).pollLast();
            if (block != null) {
                idleBytes -= 1L << order;
                return block;
            }
        }
        OwnedMemory block = allocator.apply(1L << order);
        synchronized (this) {
            bytes += 1L << order;
        }
        return block;
    }

    public synchronized void give(OwnedMemory block) {
        long length = block.range().length();
        if (closed || idleBytes + length > MAX_IDLE_BYTES) {
            // If the last user is not the owner, a driver's memory is freed in the background.
            block.retain();
            free(block);
            block.release();
        } else {
            idleBytes += length;
            idle(orderOf(length)).addLast(block);
        }
    }

    private void free(OwnedMemory block) {
        bytes -= block.range().length();
        block.close();
    }

    private ArrayDeque<OwnedMemory> idle(int order) {
        while (idleBySize.size() <= order) {
            idleBySize.add(new ArrayDeque<>(0));
        }
        return idleBySize.get(order);
    }

    private static int orderOf(long length) {
        return Long.SIZE - Long.numberOfLeadingZeros(Math.max(length, SMALLEST_BYTES) - 1);
    }
}
