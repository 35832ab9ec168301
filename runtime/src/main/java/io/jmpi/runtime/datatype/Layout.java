package io.jmpi.runtime.datatype;

import java.util.ArrayList;
import java.util.List;

/**
 * Where the bytes of a datatype lie, in the order in which they travel. It is a tree, so a regular pattern takes no
 * more room however long it is, and any range of the packed bytes is found without walking those before it. One
 * layout may occur many times within another, so no method but {@link #walk} may visit each occurrence.
 */
public sealed interface Layout permits Layout.Run, Repeat, Series {
    /** How deep the tree may be. Walking it is recursive, and must fit the stack of any thread that polls. */
    int MAX_DEPTH = 1000;

    /** Receives the contiguous runs of a layout. */
    @FunctionalInterface
    interface Visitor {
        /** The {@code length} bytes at {@code offset} in memory are those at {@code packed} in the message. */
        void visit(long offset, long packed, long length);
    }

    /** How many bytes it has. */
    long size();

    /** The offset that the offsets of its parts count from. */
    long start();

    /** The offset of its lowest byte. */
    long low();

    /** The offset that follows its highest byte. */
    long high();

    /** How many levels lie above its contiguous runs. */
    int depth();

    /** How many runs a walk of all of it visits. */
    long runs();

    /** True if no two of its runs can share a byte, because none of its parts reaches into another's range. */
    boolean hasSeparateParts();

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
                : Repeat.of(this, count, stride);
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
        return Series.of(merged);
    }

    /** Returns {@code depth}, or throws {@link IllegalArgumentException} if that is beyond the limit. */
    static int checkDepth(int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("a datatype cannot be nested more than " + MAX_DEPTH
                    + " levels deep; give all of its blocks to one struct or indexed type, rather than adding them one"
                    + " at a time");
        }
        return depth;
    }

    /** Contiguous bytes. */
    record Run(long start, long size) implements Layout {
        @Override
        public long low() {
            return start;
        }

        @Override
        public long high() {
            return Math.addExact(start, size);
        }

        @Override
        public int depth() {
            return 0;
        }

        @Override
        public long runs() {
            return 1;
        }

        @Override
        public boolean hasSeparateParts() {
            return true;
        }

        @Override
        public Layout shifted(long distance) {
            return new Run(start + distance, size);
        }

        @Override
        public void walk(long origin, long skip, long length, long packed, Visitor visitor) {
            visitor.visit(origin + start + skip, packed, length);
        }
    }
}
