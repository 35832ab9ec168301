package io.jmpi.runtime.datatype;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * Decides exactly whether layouts share a byte. The layouts are not empty, and lie in memory that exists.
 *
 * <p>It first compares their structure, which for regular patterns, such as two columns of a matrix, takes a few steps
 * however long they are. That comparison can be quadratic for irregular ones. So once it has taken a few steps for each
 * contiguous run, it is given up, and the runs are sorted instead.
 */
final class Overlaps {
    private static final int STEPS_PER_RUN = 4;
    private static final long MAX_COUNTED_RUNS = 1L << 40;

    /** Bounds the recursion. Layouts that are nested more deeply are sorted. */
    private static final int MAX_COMPARED_DEPTH = 64;

    private long stepsLeft;

    private record Use(Layout bytes, boolean written) {}

    private Overlaps() {}

    /** Whether a layout picks some byte twice. */
    static boolean within(Layout layout) {
        if (layout.hasSeparateParts()) {
            return false;
        }
        if (layout.size() > layout.high() - layout.low()) {
            return true;
        }
        Overlaps search = new Overlaps();
        search.allowFor(layout);
        if (layout instanceof Repeat repeat) {
            if (within(repeat.item())) {
                return true;
            }
            // The copies are evenly spaced, so only the first has to be compared with the others.
            boolean found =
                    search.meetsCopies(repeat.item(), 0, repeat.item(), 0, repeat.stride(), 1, repeat.count() - 1);
            if (!search.hasGivenUp()) {
                return found;
            }
        }
        return bySorting(List.of(), List.of(layout));
    }

    /** Whether two layouts have a byte in common. Either may also overlap itself, which does not count. */
    static boolean between(Layout one, Layout other) {
        Overlaps search = new Overlaps();
        search.allowFor(one);
        search.allowFor(other);
        boolean found = search.meet(one, 0, other, 0);
        if (!search.hasGivenUp()) {
            return found;
        }
        boolean fewer = one.runs() < other.runs();
        return new SortedRuns(List.of(fewer ? one : other)).meet(fewer ? other : one);
    }

    /** Whether a written layout shares a byte with any other. No written layout may overlap itself. */
    static boolean among(List<Layout> read, List<Layout> written) {
        if (written.isEmpty()) {
            return false;
        }
        Overlaps search = new Overlaps();
        List<Use> all = new ArrayList<>();
        read.forEach(layout -> all.add(new Use(layout, false)));
        written.forEach(layout -> all.add(new Use(layout, true)));
        all.forEach(use -> search.allowFor(use.bytes));
        all.sort(Comparator.comparingLong(use -> use.bytes.low()));
        boolean found = search.meetInPairs(all);
        return search.hasGivenUp() ? bySorting(read, written) : found;
    }

    private static boolean bySorting(List<Layout> read, List<Layout> written) {
        SortedRuns runs = new SortedRuns(written);
        return runs.overlapEachOther() || read.stream().anyMatch(runs::meet);
    }

    private void allowFor(Layout layout) {
        stepsLeft += STEPS_PER_RUN * Math.min(layout.runs(), MAX_COUNTED_RUNS);
    }

    /** If the search has given up, its answer of true means nothing. */
    private boolean hasGivenUp() {
        return stepsLeft < 0;
    }

    private boolean meetInPairs(List<Use> sorted) {
        for (int i = 0; i < sorted.size(); i++) {
            Use first = sorted.get(i);
            for (int j = i + 1; j < sorted.size() && sorted.get(j).bytes.low() < first.bytes.high(); j++) {
                Use second = sorted.get(j);
                if (--stepsLeft < 0 || ((first.written || second.written) && meet(first.bytes, 0, second.bytes, 0))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Whether two layouts, each moved by an offset, have a byte in common. */
    private boolean meet(Layout one, long oneAt, Layout other, long otherAt) {
        if (--stepsLeft < 0) {
            return true;
        }
        if (oneAt + one.high() <= otherAt + other.low() || otherAt + other.high() <= oneAt + one.low()) {
            return false;
        }
        if (one.depth() + other.depth() > MAX_COMPARED_DEPTH) {
            stepsLeft = -1;
            return true;
        }
        if (one instanceof Repeat a && other instanceof Repeat b && a.stride() == b.stride()) {
            // Whether copy i of one meets copy j of the other depends only on j - i.
            return meetsCopies(
                    a.item(),
                    oneAt + a.start(),
                    b.item(),
                    otherAt + b.start(),
                    a.stride(),
                    1 - a.count(),
                    b.count() - 1);
        }
        boolean splitsOne = other instanceof Layout.Run
                || (!(one instanceof Layout.Run) && one.high() - one.low() > other.high() - other.low());
        return splitsOne ? meetsPart(other, otherAt, one, oneAt) : meetsPart(one, oneAt, other, otherAt);
    }

    /** For two layouts whose ranges overlap. {@code whole} is a run only if both are. */
    private boolean meetsPart(Layout one, long oneAt, Layout whole, long wholeAt) {
        long at = wholeAt + whole.start();
        return switch (whole) {
            case Layout.Run _ -> true;
            case Repeat repeat -> meetsCopies(one, oneAt, repeat.item(), at, repeat.stride(), 0, repeat.count() - 1);
            case Series series -> series.items().stream().anyMatch(item -> meet(one, oneAt, item, at));
        };
    }

    /** Compares a layout with those of an item's copies, numbered {@code first} to {@code last}, that are in range. */
    private boolean meetsCopies(Layout one, long oneAt, Layout item, long itemAt, long stride, long first, long last) {
        if (stride == 0) {
            return meet(one, oneAt, item, itemAt);
        }
        // The ranges overlap if the item is moved by at least the first distance, and at most the second.
        long least = oneAt + one.low() - (itemAt + item.high()) + 1;
        long most = oneAt + one.high() - (itemAt + item.low()) - 1;
        long from = Math.max(first, Math.ceilDiv(stride > 0 ? least : most, stride));
        long to = Math.min(last, Math.floorDiv(stride > 0 ? most : least, stride));
        for (long copy = from; copy <= to; copy++) {
            if (meet(one, oneAt, item, itemAt + copy * stride)) {
                return true;
            }
        }
        return false;
    }

    /**
     * The starts and the ends of runs, each sorted by itself. That loses which end belongs to which start, but not how
     * many runs cover any byte.
     */
    private static final class SortedRuns {
        private final long[] starts;
        private final long[] ends;
        private int count;
        private boolean met;

        SortedRuns(List<Layout> layouts) {
            long runs = layouts.stream().mapToLong(Layout::runs).sum();
            if (runs >= Integer.MAX_VALUE) {
                throw new IllegalArgumentException("cannot check " + runs
                        + " interleaved blocks for overlap; use separate buffers, or smaller calls");
            }
            starts = new long[(int) runs];
            ends = new long[(int) runs];
            for (Layout layout : layouts) {
                layout.walk(0, 0, layout.size(), 0, (offset, _, length) -> {
                    starts[count] = offset;
                    ends[count++] = offset + length;
                });
            }
            Arrays.sort(starts);
            Arrays.sort(ends);
        }

        boolean overlapEachOther() {
            for (int i = 1; i < count; i++) {
                if (starts[i] < ends[i - 1]) {
                    return true;
                }
            }
            return false;
        }

        /** A range meets a run if more runs start before its end than end at or before its start. */
        boolean meet(Layout layout) {
            layout.walk(0, 0, layout.size(), 0, (offset, _, length) -> {
                met = met || countBelow(starts, offset + length) > countBelow(ends, offset + 1);
            });
            return met;
        }

        private static int countBelow(long[] sorted, long limit) {
            int from = 0;
            int to = sorted.length;
            while (from < to) {
                int middle = (from + to) >>> 1;
                if (sorted[middle] < limit) {
                    from = middle + 1;
                } else {
                    to = middle;
                }
            }
            return from;
        }
    }
}
