package io.jmpi.mtl;

import io.jmpi.btl.Failure;
import io.jmpi.mtl.progress.EngineLock;
import io.jmpi.mtl.progress.Progress;
import io.jmpi.sys.Threads;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Polls now and then while the rank's own threads do not. Without it, a rank that is busy computing would hold up its
 * peers' connections, cancellations and closes for as long as it computes.
 *
 * <p>It polls far more often, and most often just after it has found work, while a {@code ProgressCallback} is in
 * demand or, if it is to overlap them with computation, while nonblocking operations are under way.
 */
final class ProgressThread extends Thread {
    private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long SHORTEST_SERVING_NANOS = TimeUnit.MICROSECONDS.toNanos(10);
    private static final long LONGEST_SERVING_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Engine engine;
    private final EngineLock lock;
    private final Progress progress;
    private final SuspectedPeers suspects;
    private final FailStop failStop;
    private final boolean overlaps;
    private final Consumer<String> onCrash;
    private volatile boolean ending;
    private volatile boolean driving;

    ProgressThread(
            String name,
            Engine engine,
            EngineLock lock,
            Progress progress,
            SuspectedPeers suspects,
            FailStop failStop,
            boolean overlaps,
            Consumer<String> onCrash) {
        super(null, null, name, 0, false);
        this.engine = engine;
        this.lock = lock;
        this.progress = progress;
        this.suspects = suspects;
        this.failStop = failStop;
        this.overlaps = overlaps;
        this.onCrash = onCrash;
        setDaemon(true);
    }

    static boolean isCurrentThread() {
        return Thread.currentThread() instanceof ProgressThread;
    }

    @Override
    public void run() {
        try {
            pollNowAndThen();
        } catch (RuntimeException | Error e) {
            failStop.stopAndWait(e, false);
        }
        Throwable crash = failStop.cause();
        if (crash != null) {
            failStop.stop();
            report(crash);
        }
    }

    private void pollNowAndThen() {
        long pollsSeen = 0;
        long servingNanos = LONGEST_SERVING_NANOS;
        while (!ending && failStop.cause() == null) {
            // A stray interrupt would turn the pause into a spin.
            var _ = Thread.interrupted();
            boolean resting = !driving && !progress.hasCallbackInDemand() && suspects.overdue() == null;
            LockSupport.parkNanos(resting ? PERIOD_NANOS : servingNanos);
            boolean worked = progress.pollCount() == pollsSeen && progress.pollBriefly();
            if (driving && !worked && !resting && servingNanos == LONGEST_SERVING_NANOS) {
                whileLocked(() -> driving = !engine.isIdle());
            }
            servingNanos =
                    worked || resting ? SHORTEST_SERVING_NANOS : Math.min(2 * servingNanos, LONGEST_SERVING_NANOS);
            pollsSeen = progress.pollCount();
            Failure suspect = suspects.overdue();
            if (suspect != null) {
                whileLocked(() -> {
                    if (engine.tryRemovePeer(suspect)) {
                        suspects.removeOldest();
                    }
                });
            }
        }
    }

    /** Skips the step if the engine must stop, since the lock's owner may then be waiting for this thread. */
    private void whileLocked(Runnable step) {
        while (!lock.tryLock(LONGEST_SERVING_NANOS)) {
            if (failStop.cause() != null) {
                return;
            }
        }
        try {
            step.run();
        } finally {
            lock.unlock();
        }
    }

    /** The other ranks must hear of the failure, so this keeps trying for as long as the heap is full. */
    private void report(Throwable crash) {
        while (true) {
            try {
                onCrash.accept("its engine stopped after " + crash);
                break;
            } catch (OutOfMemoryError stillFull) {
                if (ending) {
                    return;
                }
                LockSupport.parkNanos(PERIOD_NANOS);
            }
        }
        // Loading the logger on a full heap could break it for the program too.
        if (!(crash instanceof OutOfMemoryError)) {
            System.getLogger("io.jmpi.mtl").log(System.Logger.Level.ERROR, "The engine cannot go on", crash);
        }
    }

    /** Learns that a nonblocking operation has begun. Needs the engine's lock. */
    void onNonblockingStart() {
        if (overlaps && !driving) {
            driving = true;
            LockSupport.unpark(this);
        }
    }

    /** Ends the thread and waits for that. The caller must not hold the engine's lock. */
    void end() {
        ending = true;
        LockSupport.unpark(this);
        Threads.joinUninterruptibly(this);
    }
}
