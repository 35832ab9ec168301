package io.jmpi.runtime.datatype;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One layout after another. There are at least two, and none is empty.
 *
 * @param items whose offsets count from {@code start}
 * @param ends how many bytes there are up to the end of each item. All shifted copies of a series share this array
 */
@SuppressWarnings("ArrayRecordComponent") // equals is written out
record Series(
        long start,
        List<Layout> items,
        long[] ends,
        long low,
        long high,
        long runs,
        int depth,
        boolean hasSeparateParts)
        implements Layout {
    private record Comparison<T>(T one, T other) {}

    static Series of(List<Layout> items) {
        long[] ends = items.stream().mapToLong(Layout::size).toArray();
        for (int i = 1; i < ends.length; i++) {
            ends[i] = Math.addExact(ends[i - 1], ends[i]);
        }
        Layout[] sorted = items.toArray(new Layout[0]);
        Arrays.sort(sorted, Comparator.comparingLong(Layout::low));
        long high = Long.MIN_VALUE;
        long runs = 0;
        int deepest = 0;
        boolean separate = true;
        for (Layout item : sorted) {
            separate &= item.low() >= high && item.hasSeparateParts();
            high = Math.max(high, item.high());
            runs += item.runs();
            deepest = Math.max(deepest, item.depth());
        }
        int depth = Layout.checkDepth(deepest + 1);
        return new Series(0, List.copyOf(items), ends, sorted[0].low(), high, runs, depth, separate);
    }

    @Override
    public long size() {
        return ends[ends.length - 1];
    }

    @Override
    public Layout shifted(long distance) {
        return new Series(
                start + distance, items, ends, low + distance, high + distance, runs, depth, hasSeparateParts);
    }

    @Override
    public void walk(long origin, long skip, long length, long packed, Visitor visitor) {
        int index = Math.abs(Arrays.binarySearch(ends, skip) + 1);
        for (long done = 0; done < length; index++) {
            Layout item = items.get(index);
            long left = ends[index] - skip - done;
            long part = Math.min(left, length - done);
            item.walk(origin + start, item.size() - left, part, packed + done, visitor);
            done += part;
        }
    }

    /** Compares each pair of parts once, however often they are used, and without recursion. */
    @Override
    @SuppressWarnings("ReferenceEquality") // one array means one list of items
    public boolean equals(@Nullable Object other) {
        if (!(other instanceof Series that)) {
            return false;
        }
        Set<Comparison<long[]>> compared = new HashSet<>();
        ArrayDeque<Comparison<Layout>> left = new ArrayDeque<>();
        left.add(new Comparison<>(this, that));
        while (!left.isEmpty()) {
            Comparison<Layout> pair = left.removeLast();
            if (pair.one.start() != pair.other.start() || pair.one.size() != pair.other.size()) {
                return false;
            }
            if (pair.one instanceof Repeat mine && pair.other instanceof Repeat theirs) {
                if (mine.count() != theirs.count() || mine.stride() != theirs.stride()) {
                    return false;
                }
                left.add(new Comparison<>(mine.item(), theirs.item()));
            } else if (pair.one instanceof Series mine && pair.other instanceof Series theirs) {
                if (mine.items.size() != theirs.items.size()) {
                    return false;
                }
                if (mine.ends != theirs.ends && compared.add(new Comparison<>(mine.ends, theirs.ends))) {
                    for (int i = 0; i < mine.items.size(); i++) {
                        left.add(new Comparison<>(mine.items.get(i), theirs.items.get(i)));
                    }
                }
            } else if (!(pair.one instanceof Run && pair.other instanceof Run)) {
                return false;
            }
        }
        return true;
    }

    @Override
    public int hashCode() {
        return 31 * Long.hashCode(size()) + Long.hashCode(start);
    }
}
