package io.jmpi.btl.memory;

/**
 * How a {@link SharedHeap}'s file is divided: region {@code k} covers the offsets from 2<sup>k</sup> up to
 * 2<sup>k+1</sup>, and is mapped whole. So an offset alone tells a peer what to map, a few mappings cover any heap, and
 * since regions are never dropped, no mapping can go stale.
 */
public final class HeapRegions {
    public static final long FIRST_START = 1L << 24;

    private HeapRegions() {}

    public static int indexOf(long offset) {
        return Long.SIZE - 1 - Long.numberOfLeadingZeros(offset);
    }

    /** The offset of the region that holds {@code offset}, which is also its length. */
    public static long startOf(long offset) {
        return Long.highestOneBit(offset);
    }

    /** Whether the range lies within one region. */
    public static boolean holds(long offset, long length) {
        long start = startOf(offset);
        return start >= FIRST_START && length >= 0 && length <= start - (offset - start);
    }
}
