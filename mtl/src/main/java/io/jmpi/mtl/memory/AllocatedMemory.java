package io.jmpi.mtl.memory;

import io.jmpi.btl.Raw;
import io.jmpi.btl.sm.SharedHeap;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** A block of a {@link SharedHeap}, freed once its owner has closed it and its last operation has ended. */
public final class AllocatedMemory implements Memory {
    private final SharedHeap heap;
    private final SharedHeap.Block block;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment segment;
    private final AtomicInteger users = new AtomicInteger(1);
    private final AtomicBoolean closed = new AtomicBoolean();

    @SuppressWarnings("restricted")
    public AllocatedMemory(SharedHeap heap, long bytes) {
        this.heap = heap;
        this.block = heap.allocate(bytes);
        this.segment = MemorySegment.ofAddress(block.address()).reinterpret(bytes, arena, null);
    }

    /** A view that throws, rather than crashes, once the block is freed. */
    @Override
    public MemorySegment segment() {
        return segment;
    }

    /** Gives up the owner's claim. Never waits for operations. */
    public void close() {
        if (closed.compareAndSet(false, true)) {
            release();
        }
    }

    @Override
    public Lifetime lifetime() {
        return Lifetime.STABLE;
    }

    @Override
    public boolean isAlive() {
        return !closed.get();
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
    public void retain() {
        int count;
        do {
            count = users.get();
            if (count == 0) {
                throw new IllegalStateException("the buffer is closed");
            }
        } while (!users.compareAndSet(count, count + 1));
    }

    @Override
    public void release() {
        if (users.decrementAndGet() == 0) {
            free();
        }
    }

    private void free() {
        try {
            arena.close();
        } catch (IllegalStateException inUse) {
            System.getLogger("io.jmpi.memory")
                    .log(
                            System.Logger.Level.WARNING,
                            "A buffer of " + segment.byteSize() + " bytes was closed while a native call or an I/O"
                                    + " operation used its segment, so its memory cannot be freed."
                                    + " Close buffers after such calls return.");
            return;
        }
        heap.free(block);
    }
}
