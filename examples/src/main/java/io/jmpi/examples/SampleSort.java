package io.jmpi.examples;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Sorts random numbers across the ranks: they agree on splitters from samples, and send each number to the rank whose
 * range it is in.
 */
public final class SampleSort {
    private static final int KEYS_PER_RANK = 100_000;

    private SampleSort() {}

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            Communicator world = mpi.world();
            long[] keys = new SplittableRandom(world.rank())
                    .longs(KEYS_PER_RANK)
                    .sorted()
                    .toArray();
            long[] sorted = exchange(world, keys, countsByRank(world, keys));
            Arrays.sort(sorted);
            check(world, keys, sorted);
        }
    }

    private static long[] countsByRank(Communicator world, long[] keys) {
        int size = world.size();
        long[] own = IntStream.range(0, size)
                .mapToLong(i -> keys[i * (keys.length / size)])
                .toArray();
        long[] samples = new long[size * size];
        world.allGather(MpiBuffer.of(own), MpiBuffer.of(samples));
        Arrays.sort(samples);
        long[] counts = new long[size];
        int rank = 0;
        for (long key : keys) {
            while (rank + 1 < size && key >= samples[(rank + 1) * size]) {
                rank++;
            }
            counts[rank]++;
        }
        return counts;
    }

    private static long[] exchange(Communicator world, long[] keys, long[] outgoing) {
        long[] incoming = new long[world.size()];
        world.allToAll(MpiBuffer.of(outgoing), MpiBuffer.of(incoming));
        long[] received = new long[(int) LongStream.of(incoming).sum()];
        world.allToAllv(backToBack(keys, outgoing), backToBack(received, incoming));
        return received;
    }

    private static List<MpiBuffer> backToBack(long[] keys, long[] counts) {
        long[] offsets = new long[counts.length];
        for (int rank = 1; rank < counts.length; rank++) {
            offsets[rank] = offsets[rank - 1] + counts[rank - 1];
        }
        return MpiBuffer.of(keys).slices(offsets, counts);
    }

    private static void check(Communicator world, long[] keys, long[] sorted) {
        long[] greatestBefore = {Long.MIN_VALUE};
        long[] greatest = {LongStream.of(sorted).max().orElse(Long.MIN_VALUE)};
        world.exclusiveScan(MpiBuffer.of(greatest), MpiBuffer.of(greatestBefore), Op.MAX);
        long[] changes = {
            sorted.length - keys.length,
            LongStream.of(sorted).sum() - LongStream.of(keys).sum()
        };
        world.allReduce(MpiBuffer.of(changes), Op.SUM);
        if (changes[0] != 0 || changes[1] != 0 || LongStream.of(sorted).anyMatch(key -> key < greatestBefore[0])) {
            throw new IllegalStateException("rank " + world.rank() + " found keys lost or out of order");
        }
        if (world.rank() == 0) {
            System.out.println("Sorted " + (long) world.size() * KEYS_PER_RANK + " keys");
        }
    }
}
