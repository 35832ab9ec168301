package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.btl.memory.AllocatedMemory;
import io.jmpi.btl.memory.DriverMemory;
import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.runtime.wireup.HostId;
import io.jmpi.sys.SystemException;
import java.util.HashSet;
import java.util.Set;

/** The memory that a rank has allocated or registered, so that closing the rank frees whatever its program did not. */
public final class Allocations {
    /** Only above this is the host asked how much memory it has. */
    private static final long MODEST_BYTES = 1L << 30;

    private final SharedHeap heap;
    private final Set<OwnedMemory> open = new HashSet<>();
    private boolean closed;

    Allocations(SharedHeap heap) {
        this.heap = heap;
    }

    /** Pages are committed as they are touched, so what can never fit is refused here, before it kills the process. */
    public synchronized AllocatedMemory allocate(long bytes) {
        if (bytes > MODEST_BYTES && bytes > HostId.memoryBytes()) {
            throw new IllegalArgumentException(
                    "cannot allocate " + bytes + " bytes: this host has only " + HostId.memoryBytes());
        }
        try {
            AllocatedMemory memory = new AllocatedMemory(heap, bytes);
            open.add(memory);
            return memory;
        } catch (SystemException e) {
            throw new MpiException("cannot allocate " + bytes + " bytes: " + e.getMessage(), e);
        }
    }

    public OwnedMemory allocate(long bytes, MemoryLocation location) {
        if (location.kind() == MemoryType.HOST) {
            return allocate(bytes);
        }
        try {
            return adopt(DriverMemory.allocate(location, bytes));
        } catch (AcceleratorException e) {
            throw new MpiException("cannot allocate " + bytes + " bytes of " + location + ": " + e.getMessage(), e);
        }
    }

    /** Sees to it that the memory is closed with the rank at the latest. */
    public synchronized OwnedMemory adopt(OwnedMemory memory) {
        if (closed) {
            memory.close();
            throw new IllegalStateException("this Mpi is closed; use it only inside its try block");
        }
        open.add(memory);
        return memory;
    }

    public void close(OwnedMemory memory) {
        synchronized (this) {
            open.remove(memory);
        }
        memory.close();
    }

    synchronized void closeAll() {
        closed = true;
        open.forEach(OwnedMemory::close);
        open.clear();
        heap.close();
    }
}
