package io.jmpi.runtime.rank;

import io.jmpi.runtime.diagnosis.JvmThreads;
import io.jmpi.sys.Threads;
import java.lang.System.Logger.Level;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;

/**
 * Notices a rank whose {@code main} has ended without closing its Mpi, while other threads keep the JVM alive. One of
 * those may have taken the Mpi over, so this fails the rank only if none of them will close it. That is so if only idle
 * pools are left, if no thread can reach the Mpi any more, or if for ten seconds there have been only sleeping daemons
 * that never used it. In doubtful cases it logs a warning instead.
 */
final class MainThreadWatch implements Runnable {
    private static final Duration PERIOD = Duration.ofMillis(500);
    private static final Duration STOP_LIMIT = Duration.ofSeconds(1);

    // These count the periods in which the rank has not been used.
    private static final int PERIODS_TO_FAIL = 4;

    private static final int PERIODS_TO_GIVE_UP = 20;
    private static final int PERIODS_BETWEEN_CHECKS = 4;

    /** A full collection of a larger heap could pause the rank for long enough to have it declared dead. */
    private static final long MOST_BYTES_TO_COLLECT = 1L << 30;

    private static final String CAUSE =
            "its main thread has ended without closing Mpi, while other threads keep the JVM"
                    + " alive; open Mpi in try-with-resources, or call MPI.Finalize";

    final Thread thread;

    private final Rank rank;
    private final WeakReference<Object> mpi;

    /** Whether there is no launcher that would tell the user why this rank has failed. */
    private final boolean isEmbedded;

    private final Thread main;
    private final boolean isSubstitute;
    private volatile boolean stopped;

    // Only the watching thread uses these.
    private boolean seemedFinished;
    private boolean collected;
    private boolean warned;

    /** If {@code main} has ended already, it watches the calling thread instead. */
    MainThreadWatch(Rank rank, boolean isEmbedded, Object mpi) {
        this.rank = rank;
        this.isEmbedded = isEmbedded;
        this.mpi = new WeakReference<>(mpi);
        Thread realMain = JvmThreads.main();
        this.main = Objects.requireNonNullElse(realMain, Thread.currentThread());
        this.isSubstitute = realMain == null;
        this.thread = Thread.ofPlatform()
                .name("jmpi-main-watch-" + rank.rank())
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(this);
    }

    void stop() {
        stopped = true;
        LockSupport.unpark(thread);
        Threads.joinUninterruptibly(thread, STOP_LIMIT);
    }

    @Override
    public void run() {
        long lastActivity = -1;
        for (long unused = 0; pause(); ) {
            try {
                long activity = isMainRunning() || rank.idleDetector.isWaiting() ? -1 : rank.idleDetector.activity();
                unused = activity >= 0 && activity == lastActivity ? unused + 1 : 0;
                lastActivity = activity;
                if (unused == 0) {
                    seemedFinished = false;
                } else if (unused <= PERIODS_TO_FAIL || unused % PERIODS_BETWEEN_CHECKS == 0) {
                    check(unused);
                }
            } catch (OutOfMemoryError heapIsFull) {
                // Nothing is lost by checking again later.
            }
        }
    }

    private void check(long unusedPeriods) {
        JvmThreads jvm = new JvmThreads();
        // A pool's thread that has just been handed a task still looks idle, so one check is not enough.
        boolean finished = seemedFinished && jvm.isFinished();
        seemedFinished = jvm.isFinished();
        if (unusedPeriods < PERIODS_TO_FAIL || jvm.isExiting()) {
            return;
        }

        boolean takenOver = rank.threads.hasOtherCallers() && jvm.hasWorkingNonDaemon();
        boolean onlySleepersLeft = unusedPeriods >= PERIODS_TO_GIVE_UP
                && !rank.threads.hasOtherCallers()
                && !jvm.hasWorkingNonDaemon()
                && !jvm.hasRunningThread()
                && !jvm.expectsTask();
        if (finished || onlySleepersLeft || (!takenOver && isUnreachable())) {
            if (isEmbedded) {
                System.getLogger("io.jmpi").log(Level.ERROR, "Rank " + rank.rank() + " has failed: " + CAUSE + ".");
            }
            rank.fail(CAUSE);
        } else if (!warned && !takenOver && unusedPeriods >= PERIODS_TO_GIVE_UP && !jvm.hasRunningThread()) {
            warned = true;
            System.getLogger("io.jmpi")
                    .log(
                            Level.WARNING,
                            "The main thread of rank " + rank.rank()
                                    + " has ended without closing Mpi, and no other thread is"
                                    + " using it. The job cannot end until one of them closes it.");
        }
    }

    /** A pool's thread never ends, so as a substitute for {@code main} it counts only while it has a task. */
    private boolean isMainRunning() {
        return main.isAlive() && !(isSubstitute && JvmThreads.isBetweenTasks(main));
    }

    private boolean isUnreachable() {
        Runtime runtime = Runtime.getRuntime();
        if (!collected && runtime.totalMemory() - runtime.freeMemory() < MOST_BYTES_TO_COLLECT) {
            collected = true;
            System.gc();
        }
        return mpi.refersTo(null);
    }

    private boolean pause() {
        var _ = Thread.interrupted();
        if (!stopped) {
            LockSupport.parkNanos(PERIOD.toNanos());
        }
        return !stopped;
    }
}
