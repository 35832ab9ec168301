package io.jmpi.btl.sm;

/**
 * The layout of a queue of frames with many writers and one reader.
 *
 * <pre>
 * start        the head: the link to the newest frame, and above it the notices
 * start + 128  for each cell, the id of the sender that owns it, or 0 if it is free
 * then         the short cells, and after them the long ones, each starting on a cache line:
 *              +-----------+---------+---------------
 *              | length:32 | link:32 | frame ...
 *              +-----------+---------+---------------
 * </pre>
 *
 * A sender takes a free cell, fills it, and pushes it onto a Treiber stack. The reader takes the whole stack at once,
 * reverses it, and frees each cell after its frame. Taking and pushing are each one compare-and-set, and a frame has no
 * place in the order until it is complete. So a sender that stops anywhere holds up nobody, and keeps only one cell.
 *
 * <p>A notice is a bit that asks the reader to look at something else, so that an idle poll reads only the head.
 *
 * @param shortBytes the bytes that a short cell takes up, a multiple of a cache line
 * @param longBytes the same for a long cell
 */
record QueueLayout(int start, int shortCells, int shortBytes, int longCells, int longBytes) {
    static final int HEADER_LENGTH = RingLayout.HEADER_LENGTH;
    static final int NO_CELL = -1;
    static final long FREE = 0;
    static final long NOTICES = 0xFFFF_FFFF_0000_0000L;

    private static final int OWNERS_OFFSET = 2 * RingLayout.LINE;

    int cells() {
        return shortCells + longCells;
    }

    int ownerOffset(int cell) {
        return start + OWNERS_OFFSET + cell * Long.BYTES;
    }

    int cellOffset(int cell) {
        int first = (ownerOffset(cells()) + RingLayout.LINE - 1) & -RingLayout.LINE;
        return first + Math.min(cell, shortCells) * shortBytes + Math.max(cell - shortCells, 0) * longBytes;
    }

    int end() {
        return cellOffset(cells());
    }

    int maxFrameLength(int cell) {
        return (cell < shortCells ? shortBytes : longBytes) - HEADER_LENGTH;
    }

    /** The head that links to this cell and has the notices of the old head. Zeroed memory links to no cell. */
    static long head(long oldHead, int cell) {
        return (oldHead & NOTICES) | (cell + 1);
    }

    /** The header of a frame that follows the one to which the head links. */
    static long header(int length, long head) {
        return (long) length << 32 | (head & ~NOTICES);
    }

    /** The cell to which a head or a header links, or {@link #NO_CELL}. */
    static int link(long word) {
        return (int) word - 1;
    }

    static int length(long header) {
        return (int) (header >>> 32);
    }
}
