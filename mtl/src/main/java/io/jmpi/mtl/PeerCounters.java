package io.jmpi.mtl;

/** What this rank has sent to one peer, by the way that it took. Read it under the engine's lock. */
@SuppressWarnings("EnumOrdinal")
public final class PeerCounters {
    private static final int PATHS = TransferMethod.values().length;

    // Apart from the arrays, since they are counted on the path of every short message.
    private long eagerMessages;
    private long eagerBytes;

    private final long[] messages = new long[PATHS];
    private final long[] bytes = new long[PATHS];

    PeerCounters() {}

    public long messages(TransferMethod path) {
        return messages[path.ordinal()] + (path == TransferMethod.EAGER ? eagerMessages : 0);
    }

    public long bytes(TransferMethod path) {
        return bytes[path.ordinal()] + (path == TransferMethod.EAGER ? eagerBytes : 0);
    }

    void countEager(long length) {
        eagerMessages++;
        eagerBytes += length;
    }

    void count(TransferMethod path, long length) {
        messages[path.ordinal()]++;
        bytes[path.ordinal()] += length;
    }
}
