package io.jmpi.runtime.coll;

import io.jmpi.mtl.memory.Memory;

/**
 * allReduce for long vectors. Each rank collects one block from everyone, reduces it, and sends everyone the result, so
 * a rank sends under twice the vector whatever the number of ranks, and every element is computed once. A vector longer
 * than one {@link Reduction#BLOCK_BYTES} for each rank goes round in passes.
 *
 * <p>In step k a rank sends to the rank k after it. With 3 ranks, rank 0 sends blocks 1 and 2 to their owners, adds up
 * block 0 from ranks 0, 2 and 1, and then swaps it for the other two results.
 */
final class ScatterGather {
    private ScatterGather() {}

    static void run(
            Exchange exchange, Reduction reduction, Memory in, long inOffset, Memory out, long outOffset, long count) {
        int width = reduction.elementBytes();
        long perPass = (long) exchange.size * (Reduction.BLOCK_BYTES / width);
        for (long done = 0; done < count; done += perPass) {
            long passCount = Math.min(perPass, count - done);
            long skipped = done * width;
            reduceOwnBlock(exchange, reduction, in, inOffset + skipped, out, outOffset + skipped, passCount);
            shareResults(exchange, out, outOffset + skipped, passCount, width);
        }
    }

    private static void reduceOwnBlock(
            Exchange exchange, Reduction reduction, Memory in, long inOffset, Memory out, long outOffset, long count) {
        int rank = exchange.rank;
        int size = exchange.size;
        int width = reduction.elementBytes();
        long own = blockStart(rank, size, count) * width;
        long ownCount = blockCount(rank, size, count);
        boolean inPlace = size > 1 && reduction.worksInPlace(in, out);

        if (!inPlace) {
            reduction.load(in, inOffset + own, ownCount);
        }
        for (int step = 1; step < size; step++) {
            int to = (rank + step) % size;
            exchange.sendReceive(
                    to,
                    in,
                    inOffset + blockStart(to, size, count) * width,
                    blockCount(to, size, count) * width,
                    (rank - step + size) % size,
                    reduction.scratch,
                    Reduction.INCOMING,
                    ownCount * width);
            if (!inPlace) {
                reduction.addElements(ownCount);
            } else if (step == 1) {
                reduction.addElementsInPlace(in, inOffset + own, out, outOffset + own, ownCount);
            } else {
                reduction.addElementsInPlace(out, outOffset + own, out, outOffset + own, ownCount);
            }
        }
        if (!inPlace) {
            reduction.store(out, outOffset + own, ownCount);
        }
    }

    private static void shareResults(Exchange exchange, Memory out, long offset, long count, int width) {
        int rank = exchange.rank;
        int size = exchange.size;
        for (int step = 1; step < size; step++) {
            int from = (rank - step + size) % size;
            exchange.sendReceive(
                    (rank + step) % size,
                    out,
                    offset + blockStart(rank, size, count) * width,
                    blockCount(rank, size, count) * width,
                    from,
                    out,
                    offset + blockStart(from, size, count) * width,
                    blockCount(from, size, count) * width);
        }
    }

    private static long blockStart(int rank, int size, long count) {
        return count * rank / size;
    }

    private static long blockCount(int rank, int size, long count) {
        return blockStart(rank + 1, size, count) - blockStart(rank, size, count);
    }
}
