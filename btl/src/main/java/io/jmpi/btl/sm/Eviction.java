package io.jmpi.btl.sm;

import io.jmpi.btl.AwakeClock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Gets a peer out of this rank's memory. A copy takes milliseconds, so a peer that stays past the failure limit is
 * frozen, and would go on with its copy on waking, into memory that may be in other use by then. Nothing but the end of
 * its process can prevent that, so it is killed.
 */
final class Eviction {
    private static final long RETRY_NANOS = 100_000;

    private Eviction() {}

    /** Returns once the peer {@code isOut}, or no longer holds {@code peersFile}. */
    static void await(MemoryFile peersFile, Duration limit, BooleanSupplier isOut) {
        AwakeClock clock = new AwakeClock();
        boolean mayKill = !limit.isZero();
        while (!isOut.getAsBoolean() && peersFile.isVisible()) {
            if (mayKill && clock.now() > limit.toNanos()) {
                mayKill = false;
                kill(peersFile, limit);
            }
            LockSupport.parkNanos(RETRY_NANOS);
        }
    }

    private static void kill(MemoryFile peersFile, Duration limit) {
        // The handle knows its process by its start time, and the file then shows that this is still the peer.
        Optional<ProcessHandle> process = ProcessHandle.of(peersFile.pid());
        if (process.isPresent() && peersFile.isVisible() && !peersFile.isOfThisProcess()) {
            System.getLogger("io.jmpi.sm")
                    .log(
                            System.Logger.Level.WARNING,
                            "Killing process " + peersFile.pid() + ", a rank of this job that has stood still for "
                                    + limit.toSeconds() + " s in the middle of an access to this rank's memory."
                                    + " If it was only paused, raise jmpi.failure.seconds.");
            process.get().destroyForcibly();
        }
    }
}
