package io.jmpi.compat.data;

import java.lang.foreign.MemorySegment;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * Allocates direct buffers, and finds the one that a slice was cut from. A datatype with negative displacements reaches
 * in front of its slice, which is safe only within memory that is known to be the same buffer's. Thread-safe.
 */
public final class DirectBuffers {
    private static final ConcurrentSkipListMap<Long, WeakBuffer> BY_ADDRESS = new ConcurrentSkipListMap<>();
    private static final ReferenceQueue<ByteBuffer> COLLECTED = new ReferenceQueue<>();

    private static final class WeakBuffer extends WeakReference<ByteBuffer> {
        final long address;

        WeakBuffer(ByteBuffer buffer) {
            super(buffer, COLLECTED);
            this.address = MemorySegment.ofBuffer(buffer).address();
        }
    }

    private DirectBuffers() {}

    public static ByteBuffer allocate(int capacity, int elementBytes) {
        long bytes = (long) capacity * elementBytes;
        if (bytes < 0 || bytes > Integer.MAX_VALUE) {
            throw new IllegalArgumentException(
                    "a buffer cannot hold " + capacity + " elements; give 0 to " + Integer.MAX_VALUE / elementBytes);
        }
        while (COLLECTED.poll() instanceof WeakBuffer gone) {
            BY_ADDRESS.remove(gone.address, gone);
        }
        ByteBuffer buffer = ByteBuffer.allocateDirect((int) bytes).order(ByteOrder.nativeOrder());
        WeakBuffer allocation = new WeakBuffer(buffer);
        BY_ADDRESS.put(allocation.address, allocation);
        return buffer;
    }

    /** The whole of the buffer that holds a native segment, or else that segment. */
    static MemorySegment around(MemorySegment slice) {
        Map.Entry<Long, WeakBuffer> before = BY_ADDRESS.floorEntry(slice.address());
        ByteBuffer buffer = before == null ? null : before.getValue().get();
        if (buffer == null) {
            return slice;
        }
        MemorySegment whole = MemorySegment.ofBuffer(buffer.duplicate().clear());
        return slice.address() + slice.byteSize() <= whole.address() + whole.byteSize() ? whole : slice;
    }
}
