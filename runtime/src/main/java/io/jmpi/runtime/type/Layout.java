package io.jmpi.runtime.type;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the bytes of a datatype lie, in the order in which they travel. It is a tree, so a regular pattern takes no
 * more room however long it is, and any range of the packed bytes is found without walking those before it.
 */
public sealed interface Layout {

    /** Is shown the contiguous runs of a layout. */
    @FunctionalInterface
    interface Visitor {
        /** The {@code length} bytes at {@code offset} in memory are those at {@code packed} in the message. */
        void visit(long offset, long packed, long length);
    }

    /** How many bytes it has. */
    long size();

    /** The same bytes, further on in memory. */
    Layout shifted(long distance);

    /**
     * Visits {@code length} of its bytes, in order.
     *
     * @param origin added to each offset
     * @param skip how many of its bytes come before the first
     * @param packed the position to report for the first
     */
    void walk(long origin, long skip, long length, long packed, Visitor visitor);

    /** {@code count} copies, each {@code stride} bytes after the last. */
    default Layout repeated(long count, long stride) {
        long size = Math.multiplyExact(count, size());
        if (size == 0 || count == 1) {
            return size == 0 ? new Run(0, 0) : this;
        }
        return this instanceof Run run && stride == run.size
                ? new Run(run.start, size)
                : new Repeat(this, count, stride, size);
    }

    static Layout concatenate(List<Layout> parts) {
        List<Layout> merged = new ArrayList<>();
        for (Layout part : parts) {
            if (!merged.isEmpty()
                    && merged.getLast() instanceof Run last
                    && part instanceof Run next
                    && last.start + last.size == next.start) {
                merged.set(merged.size() - 1, new Run(last.start, Math.addExact(last.size, next.size)));
            } else if (part.size() > 0) {
                merged.add(part);
            }
        }
        if (merged.size() <= 1) {
            return merged.isEmpty() ? new Run(0, 0) : merged.getFirst();
        }
        long[] ends = merged.stream().mapToLong(Layout::size).toArray();
        for (int i = 1; i < ends.length; i++) {
            ends[i] = Math.addExact(ends[i - 1], ends[i]);
        }
        return new Series(0, List.copyOf(merged), ends);
    }

    /** Contiguous bytes. */
    record Run(long start, long size) implements Layout {
        @Override
        public Layout shifted(long distance) {
            return new Run(start + distance, size);
        }

        @Override
        public void walk(long origin, long skip, long length, long packed, Visitor visitor) {
            visitor.visit(origin + start + skip, packed, length);
        }
    }

    /** Evenly spaced copies of a layout that is not empty. */
    record Repeat(Layout item, long count, long stride, long size) implements Layout {
        @Override
        public Layout shifted(long distance) {
            return new Repeat(item.shifted(distance), count, stride, size);
        }

        @Override
        public void walk(long origin, long skip, long length, long packed, Visitor visitor) {
            long itemSize = item.size();
            long at = origin + skip / itemSize * stride;
            long within = skip % itemSize;
            for (long done = 0; done < length; at += stride, within = 0) {
                long part = Math.min(itemSize - within, length - done);
                item.walk(at, within, part, packed + done, visitor);
                done += part;
            }
        }
    }

    /**
     * One layout after another.
     *
     * @param ends how many bytes there are up to the end of each
     */
    @SuppressWarnings("ArrayRecordComponent") // It follows from the items.
    record Series(long start, List<Layout> items, long[] ends) implements Layout {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Series that && start == that.start && items.equals(that.items);
        }

        @Override
        public int hashCode() {
            return 31 * items.hashCode() + Long.hashCode(start);
        }

        @Override
        public long size() {
            return ends[ends.length - 1];
        }

        @Override
        public Layout shifted(long distance) {
            return new Series(start + distance, items, ends);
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
    }
}
