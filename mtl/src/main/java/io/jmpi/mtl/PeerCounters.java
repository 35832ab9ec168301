package io.jmpi.mtl;

/** What this rank has sent to one peer, by the way that it took. Read it under the engine's lock. */
@SuppressWarnings("EnumOrdinal")
public final class PeerCounters {
    private static final int METHODS = TransferMethod.values().length;

    // Apart from the arrays, since they are counted on the path of every short message.
    private long eagerMessages;
    private long eagerBytes;

    private final long[] messages = new long[METHODS];
    private final long[] bytes = new long[METHODS];

    PeerCounters() {}

    public long messages(TransferMethod method) {
        return messages[method.ordinal()] + (method == TransferMethod.EAGER ? eagerMessages : 0);
    }

    public long bytes(TransferMethod method) {
        return bytes[method.ordinal()] + (method == TransferMethod.EAGER ? eagerBytes : 0);
    }

    void countEager(long length) {
        eagerMessages++;
        eagerBytes += length;
    }

    void count(TransferMethod method, long length) {
        messages[method.ordinal()]++;
        bytes[method.ordinal()] += length;
    }
}
