package io.jmpi.runtime.comm;

import io.jmpi.RevokedException;
import io.jmpi.mtl.Engine;
import org.jspecify.annotations.Nullable;

/** Whether a communicator has been revoked, as one of its ranks knows. Thread-safe. */
public final class Revocation {
    private final Engine engine;
    private final int rank;
    private volatile @Nullable String cause;

    /** Null if the news has come before this rank has finished making the communicator. */
    private volatile @Nullable CommContext scope;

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

    /** If it is revoked, fails its unmatched messages. Also follows the start of each, which may have raced. */
    public void enforce() {
        String known = cause;
        if (known != null) {
            withdrawMessages(known);
        }
    }

    void attach(CommContext opened) {
        scope = opened;
    }

    /** Returns false if it was revoked already. */
    boolean revoke(int byRank) {
        synchronized (this) {
            if (cause != null) {
                return false;
            }
            cause = "rank " + byRank + " has revoked this communicator; go on with the one that shrink returns";
        }
        enforce();
        return true;
    }

    private void withdrawMessages(String why) {
        CommContext known = scope;
        for (int member = 0; known != null && member < known.members().size(); member++) {
            engine.revoke(known.members().peer(member), known.messageContext(member), why);
        }
        if (known != null) {
            engine.closeContext(known.collectiveContext(known.members().rank()));
        }
    }
}
