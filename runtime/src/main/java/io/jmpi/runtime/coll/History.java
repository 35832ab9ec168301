package io.jmpi.runtime.coll;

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

    private final long[] signatures = new long[RECENT];

    private final int[] preparations = new int[RECENT];

    /**
     * A blocking collective is always the latest, so only nonblocking ones can be pending after their slot is reused.
     */
    private final Map<Long, CallId> nonblocking = new HashMap<>(0);

    private long begun;

    /** A digest of all collectives so far. The write of their number publishes it. */
    private long digest;

    /** Returns the collective's number. */
    long begin(long signature, long sharedSignature, int preparation) {
        long sequence = begun;
        int slot = (int) sequence & (RECENT - 1);
        digest = Digest.extend(digest + preparation, sharedSignature);
        // Fences give the order that a VarHandle would, with far less code for the interpreter and the compilers.
        VarHandle.releaseFence();
        signatures[slot] = signature;
        preparations[slot] = preparation;
        VarHandle.releaseFence();
        begun = sequence + 1;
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
        CallId id = new CallId(signatures[slot], preparations[slot]);
        VarHandle.acquireFence();
        return begun() - sequence < RECENT ? id : nonblocking.get(sequence);
    }

    long begun() {
        long count = begun;
        VarHandle.acquireFence();
        return count;
    }
}
