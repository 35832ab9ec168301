package io.jmpi.runtime.coll;

import io.jmpi.mtl.memory.Memory;

/**
 * A binomial tree: log2(size) rounds, in each of which the ranks that have the data double. With 5 ranks and root 0,
 * rank 0 sends to 4, 2 and 1, and rank 2 sends to 3.
 */
final class Broadcast {
    private Broadcast() {}

    static void run(Exchange exchange, Memory memory, long offset, long length, int root) {
        int size = exchange.size;
        int place = (exchange.rank - root + size) % size;
        int subtree = place == 0 ? 2 * Integer.highestOneBit(size) : Integer.lowestOneBit(place);
        if (place != 0) {
            exchange.receive((place - subtree + root) % size, memory, offset, length);
        }
        for (int child = subtree / 2; child > 0; child /= 2) {
            if (place + child < size) {
                exchange.send((place + child + root) % size, memory, offset, length);
            }
        }
    }
}
