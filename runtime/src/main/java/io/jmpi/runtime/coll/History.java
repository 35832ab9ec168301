package io.jmpi.runtime.coll;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The collectives that a rank has begun on one communicator: the recent ones, and any that are still pending. One
 * thread at a time begins one. Everything else needs the engine's lock.
 */
final class History {
    private static final int RECENT = 128;
    private static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);
    private static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);

    /** In the last slot, how many collectives have begun. */
    private final long[] signatures = new long[RECENT + 1];

    private final int[] preparations = new int[RECENT];

    /**
     * A blocking collective is always the latest, so only nonblocking ones can be pending after their slot is reused.
     */
    private final Map<Long, CallId> nonblocking = new HashMap<>(0);

    /** A digest of all collectives so far. The write of their number publishes it. */
    private long digest;

    /** Returns the collective's number. */
    long begin(CollCall call, int preparation) {
        long signature = call.signature;
        long sequence = signatures[RECENT];
        digest = Digest.extend(digest + preparation, call.sharedSignature);
        LONGS.setRelease(signatures, (int) (sequence % RECENT), signature);
        INTS.setRelease(preparations, (int) (sequence % RECENT), preparation);
        LONGS.setRelease(signatures, RECENT, sequence + 1);
        return sequence;
    }

    /** The same at all ranks that have begun the same collectives. */
    long digest() {
        return digest;
    }

    void keep(long sequence, CallId id) {
        nonblocking.put(sequence, id);
    }

    void forget(long sequence) {
        nonblocking.remove(sequence);
    }

    boolean hasBegun(long sequence) {
        return sequence < begun();
    }

    /** Looks up a collective that has begun. Returns null if it ended too long ago. */
    @Nullable
    CallId find(long sequence) {
        int slot = (int) (sequence % RECENT);
        CallId id = new CallId((long) LONGS.getAcquire(signatures, slot), (int) INTS.getAcquire(preparations, slot));
        return begun() - sequence < RECENT ? id : nonblocking.get(sequence);
    }

    long begun() {
        return (long) LONGS.getAcquire(signatures, RECENT);
    }
}
