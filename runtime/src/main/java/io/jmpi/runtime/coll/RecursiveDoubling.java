package io.jmpi.runtime.coll;

import io.jmpi.mtl.memory.Memory;

/**
 * allReduce for short vectors: log2(size) rounds, in each of which partners swap their whole partial results. The
 * vector must fit {@link Reduction#BLOCK_BYTES}.
 *
 * <p>Ranks beyond a power of two pair up first. With 5 ranks, 0 hands its vector to 1 and sits out; 1, 2, 3 and 4 swap
 * as (1 2)(3 4) and then (1 3)(2 4); and 1 hands the result back to 0.
 */
final class RecursiveDoubling {
    private RecursiveDoubling() {}

    static void run(
            Exchange exchange, Reduction reduction, Memory in, long inOffset, Memory out, long outOffset, long count) {
        int rank = exchange.rank;
        int players = Integer.highestOneBit(exchange.size);
        int pairs = exchange.size - players;
        boolean paired = rank < 2 * pairs;
        long bytes = count * reduction.workingBytes();
        Memory scratch = reduction.scratch;

        reduction.load(in, inOffset, count);
        if (paired && rank % 2 == 0) {
            exchange.send(rank + 1, scratch, Reduction.PARTIAL, bytes);
            exchange.receive(rank + 1, scratch, Reduction.PARTIAL, bytes);
        } else {
            if (paired) {
                exchange.receive(rank - 1, scratch, Reduction.INCOMING, bytes);
                reduction.addPartial(true, count);
            }
            int player = paired ? rank / 2 : rank - pairs;
            for (int bit = 1; bit < players; bit *= 2) {
                int other = player ^ bit;
                int peer = other < pairs ? 2 * other + 1 : other + pairs;
                exchange.sendReceive(peer, scratch, Reduction.PARTIAL, bytes, peer, scratch, Reduction.INCOMING, bytes);
                reduction.addPartial(peer < rank, count);
            }
            if (paired) {
                exchange.send(rank - 1, scratch, Reduction.PARTIAL, bytes);
            }
        }
        reduction.store(out, outOffset, count);
    }
}
