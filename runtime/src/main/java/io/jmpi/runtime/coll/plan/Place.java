package io.jmpi.runtime.coll.plan;

/**
 * Where a run of elements starts. It names no memory, so that one schedule serves every call of its shape.
 *
 * @param area an index into the call's buffers, or {@link #SCRATCH}
 * @param offset in bytes
 * @param width the size of an element, which is 1 unless it is reduced
 * @param partial whether it holds a reduction's partial results, in the working type, and not the user's elements
 */
public record Place(int area, long offset, long width, boolean partial) {
    public static final int SCRATCH = -1;

    static final Place NOWHERE = new Place(SCRATCH, 0, 1, false);

    /** The start of one of the call's buffers. */
    public static Place of(int area, long width) {
        return new Place(area, 0, width, false);
    }

    public Place plus(long elements) {
        return new Place(area, offset + elements * width, width, partial);
    }

    boolean isAt(Place other) {
        return area == other.area && offset == other.offset;
    }
}
