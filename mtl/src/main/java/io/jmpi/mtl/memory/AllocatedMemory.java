package io.jmpi.mtl.memory;

import io.jmpi.accelerator.Location;
import io.jmpi.accelerator.Span;
import io.jmpi.btl.Raw;
import io.jmpi.btl.sm.SharedHeap;
import java.lang.foreign.MemorySegment;

/** A block of a {@link SharedHeap}. */
public final class AllocatedMemory extends OwnedMemory {
    private final SharedHeap heap;
    private final SharedHeap.Block block;
    private final GuardedView view;
    private final MemorySegment segment;

    public AllocatedMemory(SharedHeap heap, long bytes) {
        SharedHeap.Block fresh = heap.allocate(bytes);
        super(Span.owned(fresh.address(), bytes, Location.HOST));
        this.heap = heap;
        this.block = fresh;
        this.view = new GuardedView(fresh.address(), bytes);
        this.segment = view.segment;
    }

    @Override
    public MemorySegment segment() {
        return segment;
    }

    @Override
    public long address() {
        return block.address();
    }

    @Override
    public long offsetIn(SharedHeap other) {
        return heap.equals(other) ? block.offset() : NOWHERE;
    }

    @Override
    public void copyTo(long offset, long to, long length) {
        Raw.copy(segment, offset, to, length);
    }

    @Override
    public void copyFrom(long from, long offset, long length) {
        Raw.copy(from, segment, offset, length);
    }

    @Override
    void free() {
        if (view.tryRevoke()) {
            heap.free(block);
        }
    }
}
