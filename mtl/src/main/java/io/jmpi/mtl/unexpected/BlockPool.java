package io.jmpi.mtl.unexpected;

import io.jmpi.sys.NativeHeap;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;

/**
 * Native memory for {@link UnexpectedHeader} messages. The first megabyte is cut from slabs and reused through a free
 * list for each size class, which is quick. A block on such a list can never serve another class, so all further blocks
 * come from the {@link NativeHeap}, and the memory in use stays near what is stored, whatever the sizes are.
 */
public final class BlockPool {
    private static final int SLAB_BYTES = 256 << 10;
    private static final int MAX_SLABS = 4;
    private static final int MIN_BLOCK = 64;
    private static final int CLASS_BITS = 3;

    private final long[] freeLists = new long[classOf(SLAB_BYTES) + 1];
    private final long[] slabs = new long[MAX_SLABS];
    private final Arena arena = Arena.ofShared();
    private final NativeHeap heap = new NativeHeap();
    private int slabCount;
    private long next;
    private long end;

    public long allocate(int bytes) {
        int size = roundUp(bytes);
        int sizeClass = classOf(size);
        long block = freeLists[sizeClass];
        if (block != 0) {
            freeLists[sizeClass] = NativeMemory.getLong(block);
            return block;
        }
        if (end - next < size) {
            if (slabCount == MAX_SLABS) {
                return heap.allocate(bytes);
            }
            next = arena.allocate(SLAB_BYTES, Long.BYTES).address();
            end = next + SLAB_BYTES;
            slabs[slabCount++] = next;
        }
        next += size;
        return next - size;
    }

    public void free(long block, int bytes) {
        if (liesInSlab(block)) {
            int sizeClass = classOf(roundUp(bytes));
            NativeMemory.putLong(block, freeLists[sizeClass]);
            freeLists[sizeClass] = block;
        } else {
            heap.free(block, bytes);
        }
    }

    /** A second call does nothing. */
    public void close() {
        heap.close();
        if (arena.scope().isAlive()) {
            arena.close();
        }
    }

    private boolean liesInSlab(long block) {
        for (int i = 0; i < slabCount; i++) {
            if (block >= slabs[i] && block < slabs[i] + SLAB_BYTES) {
                return true;
            }
        }
        return false;
    }

    /** Eight sizes between each power of two and the next, so at most an eighth is wasted. */
    private static int roundUp(int bytes) {
        int size = Math.max(bytes, MIN_BLOCK);
        int step = Integer.highestOneBit(size) >> CLASS_BITS;
        return (size + step - 1) & -step;
    }

    private static int classOf(int size) {
        int stepBits = Integer.numberOfTrailingZeros(Integer.highestOneBit(size)) - CLASS_BITS;
        return (stepBits << CLASS_BITS) + (size >> stepBits);
    }
}
