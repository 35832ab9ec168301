package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.PeerFailedException;
import io.jmpi.runtime.bootstrap.protocol.Aborts;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import io.jmpi.runtime.bootstrap.server.Supervisor;
import io.jmpi.sys.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Ends another launcher's job after a failure: prints the cause, has the launcher kill every rank, and halts this one.
 * The rank that knows the cause best acts {@link #now}. The others act {@link #soon}, by which time a launcher has
 * usually killed them, so that the user reads one cause and gets its exit code. On rank 0 it also
 * supervises the job, and so hears of the failures of other ranks. Thread-safe.
 */
final class JobAborter implements Supervisor {
    static final int FAILURE = 1;

    private static final Duration GRACE = Duration.ofSeconds(1);
    private static final Duration STEP_LIMIT = Duration.ofSeconds(5);

    private final ExternalLauncher launcher;
    private final AtomicBoolean begun = new AtomicBoolean();
    private final Semaphore departures = new Semaphore(0);
    private volatile @Nullable Coordinator hosted;
    private volatile @Nullable Thread guarded;

    JobAborter(ExternalLauncher launcher) {
        this.launcher = launcher;
    }

    /** On rank 0, serves the job. An abort closes the coordinator, which ends any ranks that the launcher does not. */
    void supervise(Coordinator coordinator, Duration joinDeadline) {
        hosted = coordinator;
        coordinator.serve(joinDeadline, this);
    }

    /** On rank 0, waits until every rank has left. If one fails instead, the process ends meanwhile. Called once. */
    void awaitDepartures() {
        if (hosted != null) {
            departures.acquireUninterruptibly(hosted.ticket().size());
        }
    }

    @Override
    public void left(int rank) {
        departures.release();
    }

    @Override
    public void failed(int rank, String cause) {
        now(FAILURE, "rank " + rank + " failed: " + cause);
    }

    @Override
    public void disconnected(int rank) {
        failed(rank, "its process ended or lost its connection before it closed Mpi");
    }

    @Override
    public void coordinatorFailed(String cause) {
        now(FAILURE, "rank 0 failed: " + cause);
    }

    /** That rank is about to tell the launcher itself. */
    @Override
    public void aborted(int rank, int exitCode, String reason) {
        soon(exitCode, Aborts.describe("rank " + rank, exitCode, reason));
    }

    /** Ends the job if {@code thread} dies of an exception, even one that closed its Mpi in good order on the way. */
    void guard(Thread thread, int rank) {
        if (thread.equals(guarded)) {
            return;
        }
        guarded = thread;
        Thread.UncaughtExceptionHandler previous = thread.getUncaughtExceptionHandler();
        thread.setUncaughtExceptionHandler((dying, exception) -> {
            try {
                previous.uncaughtException(dying, exception);
            } finally {
                Duration delay = exception instanceof PeerFailedException ? GRACE : Duration.ZERO;
                begin(delay, FAILURE, "rank " + rank + " failed: it threw " + exception);
                // If this thread is a shutdown hook, the JVM would otherwise exit with 0 meanwhile.
                awaitIfBegun();
            }
        });
    }

    /** Returns at once if a thread can be started, as does {@link #soon}. Only the first call of either counts. */
    void now(int exitCode, String cause) {
        begin(Duration.ZERO, exitCode, cause);
    }

    void soon(int exitCode, String cause) {
        begin(GRACE, exitCode, cause);
    }

    /** Never returns if an abort has begun. */
    void awaitIfBegun() {
        while (begun.get()) {
            Thread.interrupted();
            LockSupport.park(this);
        }
    }

    private void begin(Duration delay, int exitCode, String cause) {
        if (!begun.getAndSet(true)) {
            int status = Aborts.exitCodeOf(exitCode);
            try {
                Thread.ofPlatform().name("jmpi-abort").daemon(false).start(() -> end(delay, status, cause));
            } catch (OutOfMemoryError noThread) {
                end(delay, status, cause);
            }
        }
    }

    private void end(Duration delay, int status, String cause) {
        try {
            pause(delay);
            attempt(() -> {
                System.err.println("jmpi: " + cause);
                System.err.flush();
                System.out.flush();
            });
            attempt(() -> abortLauncher(status, cause));
            Coordinator coordinator = hosted;
            if (coordinator != null) {
                attempt(() -> coordinator.close(cause));
            }
        } finally {
            Runtime.getRuntime().halt(status);
        }
    }

    private void abortLauncher(int status, String cause) {
        try {
            launcher.abort(status, cause);
        } catch (IOException ignored) {
            // The other ranks will find this one gone, and end themselves.
        }
    }

    /** Neither a full pipe nor a launcher that is stuck may keep the process alive. */
    private static void attempt(Runnable step) {
        Threads.runOnPlatformThread("jmpi-abort-step", step, STEP_LIMIT);
    }

    private static void pause(Duration delay) {
        try {
            Thread.sleep(delay);
        } catch (InterruptedException ignored) {
            // Then the end comes sooner.
        }
    }
}
