package io.jmpi.runtime.coll;

import java.util.stream.LongStream;

/** Condenses arguments that ranks compare. Unlike {@code Arrays.hashCode}, it lets no two differences cancel out. */
public final class Digest {
    private Digest() {}

    public static int of(LongStream values) {
        return (int) ((values.reduce(1, (digest, value) -> mix(digest) + mix(mix(value))) * 0x9E37_79B9_7F4A_7C15L)
                >>> Integer.SIZE);
    }

    /** Adds a value to a running digest. Two digests that differ still do after the same value is added to both. */
    static long extend(long digest, long value) {
        return mix(mix(digest + 1) + value);
    }

    private static long mix(long value) {
        long product = value * 0x9E37_79B9_7F4A_7C15L;
        return product ^ (product >>> 29);
    }
}
