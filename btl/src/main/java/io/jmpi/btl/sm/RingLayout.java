package io.jmpi.btl.sm;

/**
 * The layout of a ring of frames with one writer and one reader.
 *
 * <pre>
 * 0    bytes consumed so far, written by the reader
 * 256  capacity bytes of frames, each starting on a cache line:
 *      +-----------+------------+---------------
 *      | length:32 | stamp:32   | frame ...
 *      +-----------+------------+---------------
 * </pre>
 *
 * The reader polls the header of the next frame, so a small frame crosses between cores as one cache line. The stamp
 * comes from the frame's position, so the reader can tell a new header from an old one, and need not clear any.
 * Frames do not wrap: a header with the length {@link #PADDING} skips the rest of the lap.
 */
final class RingLayout {
    static final int LINE = 64;
    static final int CONSUMED_OFFSET = 0;
    static final int FRAMES_OFFSET = 4 * LINE;
    static final int HEADER_LENGTH = 8;
    static final int PADDING = -1;

    private RingLayout() {}

    static int footprint(int capacity) {
        return FRAMES_OFFSET + capacity;
    }

    /** A quarter of the ring, so that the writer can fill some frames while the reader empties others. */
    static int maxFrameLength(int capacity) {
        return capacity / 4 - HEADER_LENGTH;
    }

    /** The bytes that a frame of this length takes up. */
    static int frameBytes(int length) {
        return (HEADER_LENGTH + length + LINE - 1) & -LINE;
    }

    static long header(long position, int length) {
        return (long) stamp(position) << 32 | (length & 0xFFFF_FFFFL);
    }

    static boolean isHeaderOf(long position, long header) {
        return (int) (header >>> 32) == stamp(position);
    }

    static int length(long header) {
        return (int) header;
    }

    /** Always odd, so that zeroed memory is never a header. */
    private static int stamp(long position) {
        return (int) (position >>> 5) | 1;
    }
}
