package io.jmpi.mtl;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Polls now and then while the rank's own threads do not. Without it, a rank that is busy computing would hold up its
 * peers' connections, recalls and closes for as long as it computes.
 *
 * <p>It looks far more often, and most often just after it has found work, while a {@link Service} is in demand or, if
 * it is to overlap them with computation, while nonblocking operations are under way.
 */
final class Janitor extends Thread {
    private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long SHORTEST_SERVING_NANOS = TimeUnit.MICROSECONDS.toNanos(10);
    private static final long LONGEST_SERVING_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Engine engine;
    private final Progress progress;
    private final Suspects suspects;
    private final boolean overlaps;
    private final Consumer<String> onCrash;
    private volatile @Nullable String crash;
    private volatile boolean dismissed;
    private volatile boolean roused;

    Janitor(
            String name,
            Engine engine,
            Progress progress,
            Suspects suspects,
            boolean overlaps,
            Consumer<String> onCrash) {
        super(null, null, name, 0, false);
        this.engine = engine;
        this.progress = progress;
        this.suspects = suspects;
        this.overlaps = overlaps;
        this.onCrash = onCrash;
        setDaemon(true);
    }

    static boolean isCurrentThread() {
        return Thread.currentThread() instanceof Janitor;
    }

    @Override
    public void run() {
        long pollsSeen = 0;
        long servingNanos = LONGEST_SERVING_NANOS;
        while (!dismissed && crash == null) {
            // A stray interrupt would turn the pause into a spin.
            var _ = Thread.interrupted();
            boolean resting = !roused && !progress.hasServiceInDemand();
            LockSupport.parkNanos(resting ? PERIOD_NANOS : servingNanos);
            boolean worked = progress.pollCount() == pollsSeen && progress.pollBriefly();
            if (roused && !worked && !resting && servingNanos == LONGEST_SERVING_NANOS) {
                engine.restIfIdle(this);
            }
            servingNanos =
                    worked || resting ? SHORTEST_SERVING_NANOS : Math.min(2 * servingNanos, LONGEST_SERVING_NANOS);
            pollsSeen = progress.pollCount();
            for (Suspects.Suspect overdue; (overdue = suspects.takeOverdue()) != null; ) {
                engine.peerFailed(overdue.peer(), overdue.cause());
            }
        }
        if (crash != null) {
            onCrash.accept(crash);
        }
    }

    /** Learns that a nonblocking operation has begun. Needs the engine's lock, as does {@link #rest}. */
    void rouse() {
        if (overlaps && !roused) {
            roused = true;
            LockSupport.unpark(this);
        }
    }

    void rest() {
        roused = false;
    }

    void report(String cause) {
        crash = cause;
    }

    /** Ends the thread and waits for that. The caller must not hold the engine's lock. */
    void dismiss() {
        dismissed = true;
        LockSupport.unpark(this);
        boolean interrupted = false;
        while (isAlive()) {
            try {
                join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
