package io.jmpi.runtime.coll.plan;

/**
 * Where a run of elements starts. It names no memory, so that one schedule serves every call of its shape.
 *
 * @param buffer an index into the call's buffers, or {@link #SCRATCH}
 * @param offset in bytes
 * @param width the size of an element, which is 1 unless it is reduced
 * @param partial whether it holds a reduction's partial results, in the working type, and not the user's elements
 */
public record BufferOffset(int buffer, long offset, long width, boolean partial) {
    public static final int SCRATCH = -1;

    static final BufferOffset NOWHERE = new BufferOffset(SCRATCH, 0, 1, false);

    /** The start of one of the call's buffers. */
    public static BufferOffset of(int buffer, long width) {
        return new BufferOffset(buffer, 0, width, false);
    }

    public BufferOffset plus(long elements) {
        return new BufferOffset(buffer, offset + elements * width, width, partial);
    }

    public boolean isAt(BufferOffset other) {
        return buffer == other.buffer && offset == other.offset;
    }
}
