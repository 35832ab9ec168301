package io.jmpi.mtl;

import io.jmpi.btl.Raw;
import java.lang.foreign.Arena;
import java.util.Arrays;

/** Small blocks of native memory, cut from slabs and reused through a free list for each size class. */
final class BlockPool {
    private static final int MAX_BLOCK = 256 << 10;
    private static final int MIN_BLOCK = 64;
    private static final int CLASS_BITS = 3;

    /** An empty pool that has grown past this gives everything back, so that a flood leaves no mark. */
    private static final long KEPT_BYTES = 32 << 20;

    private final long[] freeLists = new long[classOf(MAX_BLOCK) + 1];
    private Arena slabs = Arena.ofShared();
    private long slabBytes;
    private long next;
    private long end;
    private long liveBlocks;

    long allocate(int bytes) {
        int size = roundUp(bytes);
        int sizeClass = classOf(size);
        long block = freeLists[sizeClass];
        if (block == 0) {
            block = cut(size);
        } else {
            freeLists[sizeClass] = Raw.getLong(block);
        }
        liveBlocks++;
        return block;
    }

    @SuppressWarnings("MustBeClosedChecker") // by close
    void free(long block, int bytes) {
        int sizeClass = classOf(roundUp(bytes));
        Raw.putLong(block, freeLists[sizeClass]);
        freeLists[sizeClass] = block;
        if (--liveBlocks == 0 && slabBytes > KEPT_BYTES) {
            slabs.close();
            slabs = Arena.ofShared();
            Arrays.fill(freeLists, 0);
            slabBytes = 0;
            end = next;
        }
    }

    void close() {
        slabs.close();
    }

    private long cut(int size) {
        if (end - next < size) {
            next = slabs.allocate(MAX_BLOCK, Long.BYTES).address();
            end = next + MAX_BLOCK;
            slabBytes += MAX_BLOCK;
        }
        next += size;
        return next - size;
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
