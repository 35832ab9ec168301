package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.btl.TransportException;
import io.jmpi.btl.sm.SharedHeap;
import io.jmpi.mtl.memory.AllocatedMemory;
import java.util.HashSet;
import java.util.Set;

/** The memory that a rank has allocated, so that closing the rank frees whatever its program did not. */
public final class Allocations {
    /** Only above this is the host asked how much memory it has. */
    private static final long MODEST_BYTES = 1L << 30;

    private final SharedHeap heap;
    private final Set<AllocatedMemory> open = new HashSet<>();

    Allocations(SharedHeap heap) {
        this.heap = heap;
    }

    /** Pages are committed as they are touched, so what can never fit is refused here, before it kills the process. */
    public synchronized AllocatedMemory allocate(long bytes) {
        if (bytes > MODEST_BYTES && bytes > Host.memoryBytes()) {
            throw new IllegalArgumentException(
                    "cannot allocate " + bytes + " bytes: this host has only " + Host.memoryBytes());
        }
        try {
            AllocatedMemory memory = new AllocatedMemory(heap, bytes);
            open.add(memory);
            return memory;
        } catch (TransportException e) {
            throw new MpiException("cannot allocate " + bytes + " bytes: " + e.getMessage(), e);
        }
    }

    public void close(AllocatedMemory memory) {
        synchronized (this) {
            open.remove(memory);
        }
        memory.close();
    }

    synchronized void closeAll() {
        open.forEach(AllocatedMemory::close);
        open.clear();
        heap.close();
    }
}
