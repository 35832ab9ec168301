package io.jmpi.ofi.provider;

/**
 * How much one endpoint keeps registered in case it is used again. What a user has registered explicitly does not
 * count. Zero for either bound turns the cache off.
 */
public record CacheBounds(int entries, long bytes) {
    public static final CacheBounds DEFAULT = new CacheBounds(1024, 16L << 30);

    public CacheBounds {
        if (entries < 0 || bytes < 0) {
            throw new IllegalArgumentException("The bounds of the registration cache are at least 0, not " + entries
                    + " entries and " + bytes + " bytes");
        }
    }
}
