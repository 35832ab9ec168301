package io.jmpi.mtl.unexpected;

/** What a message is matched by: its context, source and tag. */
public final class MatchKey {
    public static final int ANY_SOURCE = -1;
    public static final int ANY_TAG = -1;

    private static final long GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15L;

    private MatchKey() {}

    /** Picks one of {@code buckets}, a power of two. */
    public static int bucket(long context, int source, int tag, int buckets) {
        long key = context * GOLDEN_RATIO + ((long) source << 32 | (tag & 0xFFFF_FFFFL));
        return (int) ((key * GOLDEN_RATIO) >>> Long.numberOfLeadingZeros(buckets - 1L));
    }
}
