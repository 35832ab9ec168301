package io.jmpi.mtl;

/** What this rank has sent to one peer, by the way that it took. Read it under the engine's lock. */
@SuppressWarnings("EnumOrdinal")
public final class Traffic {
    private static final int PATHS = Path.values().length;

    // Apart from the arrays, since they are counted on the path of every short message.
    private long eagerMessages;
    private long eagerBytes;

    private final long[] messages = new long[PATHS];
    private final long[] bytes = new long[PATHS];

    Traffic() {}

    public long messages(Path path) {
        return messages[path.ordinal()] + (path == Path.EAGER ? eagerMessages : 0);
    }

    public long bytes(Path path) {
        return bytes[path.ordinal()] + (path == Path.EAGER ? eagerBytes : 0);
    }

    void countEager(long length) {
        eagerMessages++;
        eagerBytes += length;
    }

    void count(Path path, long length) {
        messages[path.ordinal()]++;
        bytes[path.ordinal()] += length;
    }
}
