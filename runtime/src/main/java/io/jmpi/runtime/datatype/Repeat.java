package io.jmpi.runtime.datatype;

/**
 * Evenly spaced copies of a layout that is not empty.
 *
 * @param item its own start is 0, so that equal patterns are equal however they were made
 */
record Repeat(long start, Layout item, long count, long stride, long size, long low, long high, int depth)
        implements Layout {

    static Repeat of(Layout placed, long count, long stride) {
        Layout item = placed.shifted(Math.negateExact(placed.start()));
        long last = Math.multiplyExact(count - 1, stride);
        return new Repeat(
                placed.start(),
                item,
                count,
                stride,
                Math.multiplyExact(count, item.size()),
                placed.start() + Math.addExact(item.low(), Math.min(0, last)),
                placed.start() + Math.addExact(item.high(), Math.max(0, last)),
                Layout.checkDepth(item.depth() + 1));
    }

    @Override
    public long runs() {
        return count * item.runs();
    }

    @Override
    public boolean hasSeparateParts() {
        return Math.abs(stride) >= item.high() - item.low() && item.hasSeparateParts();
    }

    @Override
    public Layout shifted(long distance) {
        return new Repeat(start + distance, item, count, stride, size, low + distance, high + distance, depth);
    }

    @Override
    public void walk(long origin, long skip, long length, long packed, Visitor visitor) {
        long itemSize = item.size();
        long at = origin + start + skip / itemSize * stride;
        long within = skip % itemSize;
        for (long done = 0; done < length; at += stride, within = 0) {
            long part = Math.min(itemSize - within, length - done);
            item.walk(at, within, part, packed + done, visitor);
            done += part;
        }
    }
}
