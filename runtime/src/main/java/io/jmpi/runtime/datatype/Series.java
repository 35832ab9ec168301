package io.jmpi.runtime.datatype;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One layout after another. There are at least two, and none is empty. */
final class Series implements Layout {
    private final long start;
    private final Contents contents;

    /** What all shifted copies of a series share. Offsets count from the series' start. Compared by identity. */
    private static final class Contents {
        final List<Layout> items;

        /** How many bytes there are up to the end of each item. */
        final long[] ends;

        final long low;
        final long high;
        final long runs;
        final int depth;
        final boolean separate;

        Contents(List<Layout> items) {
            this.items = List.copyOf(items);
            this.ends = items.stream().mapToLong(Layout::size).toArray();
            for (int i = 1; i < ends.length; i++) {
                ends[i] = Math.addExact(ends[i - 1], ends[i]);
            }
            Layout[] sorted = items.toArray(new Layout[0]);
            Arrays.sort(sorted, Comparator.comparingLong(Layout::low));
            long highest = Long.MIN_VALUE;
            long allRuns = 0;
            int deepest = 0;
            boolean apart = true;
            for (Layout item : sorted) {
                apart &= item.low() >= highest && item.hasSeparateParts();
                highest = Math.max(highest, item.high());
                allRuns += item.runs();
                deepest = Math.max(deepest, item.depth());
            }
            this.low = sorted[0].low();
            this.high = highest;
            this.runs = allRuns;
            this.depth = Layout.checkDepth(deepest + 1);
            this.separate = apart;
        }
    }

    private record Comparison<T>(T one, T other) {}

    private Series(long start, Contents contents) {
        this.start = start;
        this.contents = contents;
    }

    static Series of(List<Layout> items) {
        return new Series(0, new Contents(items));
    }

    List<Layout> items() {
        return contents.items;
    }

    @Override
    public long size() {
        return contents.ends[contents.ends.length - 1];
    }

    @Override
    public long start() {
        return start;
    }

    @Override
    public long low() {
        return start + contents.low;
    }

    @Override
    public long high() {
        return start + contents.high;
    }

    @Override
    public int depth() {
        return contents.depth;
    }

    @Override
    public long runs() {
        return contents.runs;
    }

    @Override
    public boolean hasSeparateParts() {
        return contents.separate;
    }

    @Override
    public Layout shifted(long distance) {
        return new Series(start + distance, contents);
    }

    @Override
    public void walk(long origin, long skip, long length, long packed, Visitor visitor) {
        long[] ends = contents.ends;
        int index = Math.abs(Arrays.binarySearch(ends, skip) + 1);
        for (long done = 0; done < length; index++) {
            Layout item = contents.items.get(index);
            long left = ends[index] - skip - done;
            long part = Math.min(left, length - done);
            item.walk(origin + start, item.size() - left, part, packed + done, visitor);
            done += part;
        }
    }

    /** Compares each pair of parts once, however often they are used, and without recursion. */
    @Override
    public boolean equals(@Nullable Object other) {
        if (!(other instanceof Series that)) {
            return false;
        }
        Set<Comparison<Contents>> compared = new HashSet<>();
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
                if (mine.items().size() != theirs.items().size()) {
                    return false;
                }
                if (!mine.contents.equals(theirs.contents)
                        && compared.add(new Comparison<>(mine.contents, theirs.contents))) {
                    for (int i = 0; i < mine.items().size(); i++) {
                        left.add(new Comparison<>(
                                mine.items().get(i), theirs.items().get(i)));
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
