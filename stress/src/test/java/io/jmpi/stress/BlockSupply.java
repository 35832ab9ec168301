package io.jmpi.stress;

import io.jmpi.btl.sm.copy.ExposureTable;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Hands out zeroed native memory for the states of tests. jcstress makes millions of states and never says when one is
 * dead, so the blocks are reused in turn. There are many more of them than states that are alive at once.
 */
public final class BlockSupply {
    private static final int BLOCK_BYTES = 1024;
    private static final int BLOCKS = 16 * JcstressTest.STRIDES * JcstressTest.STRIDE;

    /** Only the first half of each bank holds blocks, so that a block can be the start of an exposure table. */
    private static final int BLOCKS_PER_BANK = ExposureTable.LENGTH / 2 / BLOCK_BYTES;

    private static final MemorySegment BANKS = Arena.global().allocate(2L * BLOCKS * BLOCK_BYTES, BLOCK_BYTES);
    private static final AtomicInteger TAKEN = new AtomicInteger();

    private BlockSupply() {}

    /** Returns the address of a kilobyte. */
    public static long take() {
        int index = Math.floorMod(TAKEN.getAndIncrement(), BLOCKS);
        long offset = (long) index / BLOCKS_PER_BANK * ExposureTable.LENGTH + index % BLOCKS_PER_BANK * BLOCK_BYTES;
        return BANKS.asSlice(offset, BLOCK_BYTES).fill((byte) 0).address();
    }
}
