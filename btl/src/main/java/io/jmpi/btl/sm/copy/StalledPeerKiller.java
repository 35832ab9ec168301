package io.jmpi.btl.sm.copy;

import io.jmpi.sys.PauseTolerantClock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * Gets a peer out of this rank's memory. A copy takes milliseconds, so a peer that stays past the failure limit is
 * frozen, and would go on with its copy on waking, into memory that may be in other use by then. Nothing but the end of
 * its process can prevent that, so it is killed.
 *
 * <p>A wait calls {@link #begin}, and then {@link #pause} for as long as the peer is in the memory. Neither an
 * interrupt nor a full heap ends it early, because the memory is not safe to use until the peer is out.
 */
public final class StalledPeerKiller {
    private static final long RETRY_NANOS = 100_000;

    private final PeerFile peer;
    private final Duration limit;
    private final PauseTolerantClock clock = new PauseTolerantClock();
    private long start;
    private boolean killed;

    static {
        // The first use of a class asks the class loader for it, which a full heap would prevent. A wait uses these.
        var _ = new Class<?>[] {OutOfMemoryError.class, Math.class, Thread.class, LockSupport.class};
    }

    /** Takes zero for a {@code limit} that never passes. */
    public StalledPeerKiller(PeerFile peer, Duration limit) {
        this.peer = peer;
        this.limit = limit;
    }

    public void begin() {
        start = clock.now();
    }

    /** Waits a moment, and returns whether the peer is still there to be waited for. */
    public boolean pause() {
        try {
            sleep();
            if (!killed && limit.isPositive() && clock.now() - start > limit.toNanos()) {
                kill();
            }
            return peer.isHeld();
        } catch (OutOfMemoryError heapIsFull) {
            return peer.ownerMayExist();
        }
    }

    private static void sleep() {
        // An interrupt that stayed set would turn the pause into a spin.
        boolean interrupted = Thread.interrupted();
        try {
            LockSupport.parkNanos(RETRY_NANOS);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void kill() {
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
