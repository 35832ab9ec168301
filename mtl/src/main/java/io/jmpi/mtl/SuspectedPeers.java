package io.jmpi.mtl;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Peers whose channel has broken. Most have just left or died, and the news of that is on its way with a better
 * explanation, so each gets a while before it is declared failed.
 */
public final class SuspectedPeers {
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final Queue<Suspect> suspects = new ConcurrentLinkedQueue<>();

    public record Suspect(int peer, String cause, long since) {}

    void add(int peer, String cause) {
        suspects.add(new Suspect(peer, cause, System.nanoTime()));
    }

    /** Removes a suspect whose time is up, if there is one. For one thread only. */
    public @Nullable Suspect takeOverdue() {
        Suspect oldest = suspects.peek();
        return oldest != null && System.nanoTime() - oldest.since >= GRACE_NANOS ? suspects.remove() : null;
    }
}
