package io.jmpi.runtime.coll;

import io.jmpi.mtl.memory.Memory;
import io.jmpi.mtl.memory.SegmentMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Bruck's algorithm, for short blocks: log2(size) rounds, in each of which a rank doubles the run of blocks that starts
 * with its own. With 5 ranks, rank 0 gets block 1 from rank 1, blocks 2 and 3 from rank 2, and block 4 from rank 4.
 */
final class AllGather {
    private AllGather() {}

    /** Returns every rank's block, by rank. All are of one length. */
    static List<byte[]> run(Exchange exchange, byte[] own) {
        int size = exchange.size;
        int block = own.length;
        byte[] run = Arrays.copyOf(own, size * block);
        Memory memory = new SegmentMemory(MemorySegment.ofArray(run));
        for (int have = 1; have < size; have *= 2) {
            long length = (long) Math.min(have, size - have) * block;
            int to = (exchange.rank - have + size) % size;
            int from = (exchange.rank + have) % size;
            exchange.sendReceive(to, memory, 0, length, from, memory, (long) have * block, length);
        }
        List<byte[]> blocks = new ArrayList<>();
        for (int rank = 0; rank < size; rank++) {
            int start = (rank - exchange.rank + size) % size * block;
            blocks.add(Arrays.copyOfRange(run, start, start + block));
        }
        return blocks;
    }
}
