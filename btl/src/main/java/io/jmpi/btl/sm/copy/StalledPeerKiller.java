package io.jmpi.btl.sm.copy;

import io.jmpi.sys.PauseTolerantClock;
import java.time.Duration;
import java.util.Optional;

/**
 * Times how long a peer stays in memory that this rank is taking back. A copy takes milliseconds, so a peer that stays
 * past the failure limit is frozen. On waking it would go on with its copy, into memory that may be in other use by
 * then. Only the end of its process can prevent that, so it is killed.
 */
public final class StalledPeerKiller {
    private final Duration limit;
    private final PauseTolerantClock clock = new PauseTolerantClock();
    private long watched;
    private long since;
    private boolean killed;

    static {
        // The first use of a class asks the class loader for it, which a full heap would prevent. A check uses these.
        var _ = new Class<?>[] {OutOfMemoryError.class, Math.class};
    }

    /** Takes zero for a {@code limit} that never passes. */
    public StalledPeerKiller(Duration limit) {
        this.limit = limit;
    }

    /**
     * Checks on a peer that has just been found in the memory, and returns whether it has ended. The time counts from
     * the first check of that peer. This never waits, and works when the Java heap is full.
     */
    boolean hasEnded(PeerFile peer) {
        try {
            if (watched != peer.name.nonce()) {
                since = clock.now();
                watched = peer.name.nonce();
                killed = false;
            } else if (!killed && limit.isPositive() && clock.now() - since > limit.toNanos()) {
                kill(peer);
            }
            return !peer.isHeld();
        } catch (OutOfMemoryError heapIsFull) {
            return !peer.ownerMayExist();
        }
    }

    private void kill(PeerFile peer) {
        // The handle knows its process by its start time, and the file then shows that this is still the peer.
        Optional<ProcessHandle> process = ProcessHandle.of(peer.name.pid());
        if (process.isPresent() && peer.isHeld() && !peer.name.isOfThisProcess()) {
            System.getLogger("io.jmpi.sm")
                    .log(
                            System.Logger.Level.WARNING,
                            "Killing process " + peer.name.pid() + ", a rank of this job that has stood still for "
                                    + limit.toSeconds() + " s in the middle of an access to this rank's memory."
                                    + " If it was only paused, raise jmpi.failure.seconds.");
            process.get().destroyForcibly();
        }
        killed = true;
    }
}
