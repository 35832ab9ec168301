package io.jmpi.runtime.coll;

import io.jmpi.mtl.memory.Memory;
import io.jmpi.mtl.memory.SegmentMemory;
import java.lang.foreign.MemorySegment;

/**
 * The dissemination barrier: log2(size) rounds of one empty message. In round k a rank signals the rank 2^k after it,
 * so with 5 ranks, rank 0 hears from 4, then 3, then 1, and through them from everyone.
 */
final class Barrier {
    private static final Memory NOTHING = new SegmentMemory(MemorySegment.NULL);

    private Barrier() {}

    static void run(Exchange exchange) {
        for (int distance = 1; distance < exchange.size; distance *= 2) {
            int to = (exchange.rank + distance) % exchange.size;
            int from = (exchange.rank - distance + exchange.size) % exchange.size;
            exchange.sendReceive(to, NOTHING, 0, 0, from, NOTHING, 0, 0);
        }
    }
}
