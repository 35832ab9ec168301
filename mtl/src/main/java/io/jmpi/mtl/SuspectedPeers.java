package io.jmpi.mtl;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Peers whose channel has broken. Most have just left or died, and the news of that is on its way with a better
 * explanation, so each gets a while before it is declared failed.
 */
final class SuspectedPeers {
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final Queue<Suspect> suspects = new ConcurrentLinkedQueue<>();

    private record Suspect(Failure failure, long since) {}

    void add(int peer, String cause) {
        suspects.add(new Suspect(new Failure(CompletionStatus.PEER_FAILED, peer, cause), System.nanoTime()));
    }

    /** The oldest suspect, if its time is up. Only one thread may call this and {@link #removeOldest}. */
    @Nullable
    Failure overdue() {
        Suspect oldest = suspects.peek();
        return oldest != null && System.nanoTime() - oldest.since >= GRACE_NANOS ? oldest.failure : null;
    }

    void removeOldest() {
        suspects.remove();
    }
}
