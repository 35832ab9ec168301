package io.jmpi.btl.tcp;

/**
 * How frames lie in a connection's stream, in native byte order. The padding keeps each frame aligned wherever the
 * stream is cut into reads.
 *
 * <pre>
 * 0        8
 * | length | bytes ... | padding to a multiple of 8 | length | ...
 * </pre>
 */
final class Frames {
    static final int HEADER = Long.BYTES;

    /** Room for 64 KiB and the header of a higher layer. */
    static final int MAX_LENGTH = (64 << 10) + 64;

    /** In place of a length, says that the sender is closing on purpose. */
    static final long CLOSE = Long.MIN_VALUE + 1;

    private Frames() {}

    static int footprint(int length) {
        return HEADER + ((length + Long.BYTES - 1) & -Long.BYTES);
    }
}
