package io.jmpi.runtime.coll;

import java.util.stream.LongStream;

/** Condenses arguments that ranks compare. Unlike {@code Arrays.hashCode}, it lets no two differences cancel out. */
public final class Digest {
    private Digest() {}

    public static int of(LongStream values) {
        return (int) ((values.reduce(1, (digest, value) -> mix(digest) + mix(mix(value))) * 0x9E37_79B9_7F4A_7C15L)
                >>> Integer.SIZE);
    }

    private static long mix(long value) {
        long product = value * 0x9E37_79B9_7F4A_7C15L;
        return product ^ (product >>> 29);
    }
}
