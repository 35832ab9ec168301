package io.jmpi.runtime.comm;

import io.jmpi.RevokedException;
import io.jmpi.mtl.Engine;
import org.jspecify.annotations.Nullable;

/** Whether a communicator has been revoked, as one of its ranks knows. Thread-safe. */
public final class Revocation {
    private final Engine engine;
    private final int rank;
    private volatile @Nullable String cause;

    /** Null until this rank has finished making the communicator. */
    private volatile @Nullable CommContext comm;

    Revocation(Engine engine, int rank) {
        this.engine = engine;
        this.rank = rank;
    }

    public boolean isRevoked() {
        return cause != null;
    }

    public void check() {
        String known = cause;
        if (known != null) {
            throw new RevokedException("rank " + rank + ": " + known);
        }
    }

    /**
     * If the communicator is revoked, fails its unmatched messages. A call repeats this after it has started an
     * operation, since the revocation may have come in between.
     */
    public void enforce() {
        String why = cause;
        CommContext known = comm;
        if (why != null && known != null) {
            for (int member = 0; member < known.members().size(); member++) {
                engine.revoke(known.members().peer(member), known.messageContext(member), why);
            }
            engine.closeContext(known.collectiveContext(known.members().rank()));
        }
    }

    void attach(CommContext opened) {
        comm = opened;
    }

    void revoke(int byRank) {
        synchronized (this) {
            if (cause != null) {
                return;
            }
            cause = "rank " + byRank + " has revoked this communicator; go on with the one that shrink returns";
        }
        enforce();
    }
}
