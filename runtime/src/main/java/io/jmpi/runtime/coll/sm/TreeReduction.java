package io.jmpi.runtime.coll.sm;

import io.jmpi.accelerator.ElementType;
import io.jmpi.runtime.op.Accumulator;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.runtime.op.Scalars;
import io.jmpi.sys.DontInline;
import io.jmpi.sys.NativeView;
import org.jspecify.annotations.Nullable;

/**
 * Combines one block from each rank of a segment. It brackets them as the schedules for short vectors do, and as
 * {@code coll.reproducible} demands: the first ranks pair up until a power of two of leaves remains, and those form a
 * balanced tree. So 6 ranks reduce as ((0 1)(2 3))(4 5). Thread-safe.
 */
final class TreeReduction {
    /** Up to this length it goes element by element, which works for every operator. */
    static final int MAX_SCALAR_BYTES = 256;

    private static final int MAX_BYTES_WITHOUT_ARRAYS = 32;

    private final int rank;
    private final int size;
    private final int leaves;
    private final int pairs;

    /** One for each level of the tree. */
    private final @Nullable Accumulator[] levels;

    TreeReduction(int rank, int size) {
        this.rank = rank;
        this.size = size;
        this.leaves = Integer.highestOneBit(size - 1);
        this.pairs = size - leaves;
        this.levels = new Accumulator[Integer.numberOfTrailingZeros(leaves) + 2];
    }

    /**
     * Reduces into {@code result}, which is an offset in the view.
     *
     * @param at where each other rank's operand lies within that rank's block
     * @param own where this rank's operand lies in the view. It may be {@code result}
     */
    @DontInline
    void reduce(NativeView view, int at, int own, int result, int bytes, Reduction reduction, ElementType element) {
        if (bytes > MAX_BYTES_WITHOUT_ARRAYS && Accumulator.supports(reduction, element)) {
            reduceInArrays(view, at, own, result, bytes, reduction, element);
            return;
        }
        int width = element.bytes();
        for (int done = 0; done < bytes; done += width) {
            long bits = leaves == 1
                    ? leaf(view, at + done, own + done, 0, reduction, element)
                    : subtree(view, at + done, own + done, 0, leaves, reduction, element);
            view.putBits(result + done, width, reduction == Reduction.AVG ? Scalars.divide(element, bits, size) : bits);
        }
    }

    private long subtree(
            NativeView view, int at, int own, int first, int count, Reduction reduction, ElementType element) {
        if (count == 1) {
            return leaf(view, at, own, first, reduction, element);
        }
        long left = subtree(view, at, own, first, count / 2, reduction, element);
        long right = subtree(view, at, own, first + count / 2, count / 2, reduction, element);
        return Scalars.combine(reduction, element, left, right);
    }

    private long leaf(NativeView view, int at, int own, int leaf, Reduction reduction, ElementType element) {
        int first = firstRankOf(leaf);
        long bits = view.getBits(operandOf(first, at, own), element.bytes());
        return leaf < pairs
                ? Scalars.combine(
                        reduction, element, bits, view.getBits(operandOf(first + 1, at, own), element.bytes()))
                : bits;
    }

    private synchronized void reduceInArrays(
            NativeView view, int at, int own, int result, int bytes, Reduction reduction, ElementType element) {
        for (int done = 0; done < bytes; done += Accumulator.BYTES) {
            int count = Math.min(Accumulator.BYTES, bytes - done) / element.bytes();
            Accumulator sum = accumulate(view, at + done, own + done, count, 0, leaves, 0, reduction, element);
            sum.finish(reduction, count, size);
            sum.store(view, result + done, count);
        }
    }

    /** Returns the accumulator of that level, which then holds the combination of the leaves. */
    private Accumulator accumulate(
            NativeView view,
            int at,
            int own,
            int count,
            int first,
            int leafCount,
            int level,
            Reduction reduction,
            ElementType element) {
        if (leafCount > 1) {
            int half = leafCount / 2;
            Accumulator left = accumulate(view, at, own, count, first, half, level, reduction, element);
            left.add(
                    reduction,
                    accumulate(view, at, own, count, first + half, half, level + 1, reduction, element),
                    count);
            return left;
        }
        Accumulator sum = load(view, operandOf(firstRankOf(first), at, own), count, level, element);
        if (first < pairs) {
            sum.add(
                    reduction,
                    load(view, operandOf(firstRankOf(first) + 1, at, own), count, level + 1, element),
                    count);
        }
        return sum;
    }

    private Accumulator load(NativeView view, int operand, int count, int level, ElementType element) {
        Accumulator accumulator = levels[level];
        if (accumulator == null) {
            accumulator = new Accumulator();
            levels[level] = accumulator;
        }
        accumulator.load(element, view, operand, count);
        return accumulator;
    }

    private int operandOf(int source, int at, int own) {
        return source == rank ? own : CollSegment.blockOf(source) + at;
    }

    private int firstRankOf(int leaf) {
        return leaf + Math.min(leaf, pairs);
    }
}
