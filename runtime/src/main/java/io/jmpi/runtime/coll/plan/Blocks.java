package io.jmpi.runtime.coll.plan;

import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** One run of elements for each rank. */
public record Blocks(IntFunction<BufferOffset> offsets, IntToLongFunction counts) {
    /** Of one length, and back to back. */
    public static Blocks even(BufferOffset start, long count) {
        return new Blocks(rank -> start.plus(rank * count), _ -> count);
    }

    /** Back to back, in the order of the ranks. */
    public static Blocks packed(BufferOffset start, int size, IntToLongFunction counts) {
        long[] starts = new long[size];
        for (int rank = 1; rank < size; rank++) {
            starts[rank] = starts[rank - 1] + counts.applyAsLong(rank - 1);
        }
        return new Blocks(rank -> start.plus(starts[rank]), counts);
    }

    /** A vector, cut as evenly as can be among the first {@code owners} ranks. */
    static Blocks split(BufferOffset start, long count, int owners) {
        IntToLongFunction starts = rank -> count * Math.min(rank, owners) / owners;
        return new Blocks(
                rank -> start.plus(starts.applyAsLong(rank)),
                rank -> starts.applyAsLong(rank + 1) - starts.applyAsLong(rank));
    }

    public BufferOffset at(int rank) {
        return offsets.apply(rank);
    }

    public long count(int rank) {
        return counts.applyAsLong(rank);
    }

    long longest(int size) {
        return IntStream.range(0, size).mapToLong(counts).max().orElse(0);
    }

    long total(int size) {
        return IntStream.range(0, size).mapToLong(counts).sum();
    }

    /** Of each block, up to {@code limit} elements after the first {@code skipped}. */
    Blocks part(long skipped, long limit) {
        return new Blocks(
                rank -> at(rank).plus(Math.min(skipped, count(rank))),
                rank -> Math.clamp(count(rank) - skipped, 0, limit));
    }

    /** Block {@code i} of the result is block {@code ranks(i)} of these. */
    Blocks renumbered(IntUnaryOperator ranks) {
        return new Blocks(index -> at(ranks.applyAsInt(index)), index -> count(ranks.applyAsInt(index)));
    }
}
