package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.runtime.bootstrap.client.Inbox;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.client.ServerConnection;
import io.jmpi.runtime.bootstrap.client.SocketConnection;
import io.jmpi.runtime.bootstrap.protocol.Aborts;
import io.jmpi.runtime.bootstrap.scheduler.ExternalLauncher.LaunchInfo;
import io.jmpi.runtime.diagnosis.JvmThreads;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * A membership in another launcher's job. It does from inside the process what {@code jmpirun} does from outside: rank
 * 0 hosts the coordinator, and a failure ends every rank. The coordinator and the connection to the launcher belong to
 * the process, and so outlast the membership.
 */
public final class ScheduledClient extends Membership {
    private static final Duration EXIT_PAUSE = Duration.ofMillis(50);

    /** A daemon that is at work, or after {@code System.exit} any thread, may be a hook or may never end. */
    private static final Duration EXIT_LIMIT = Duration.ofSeconds(5);

    private final ExternalLauncher launcher;
    private final JobAborter aborter;
    private final AtomicBoolean ended = new AtomicBoolean();

    /** Whether the membership is over, and not merely ending. This and {@link #withoutHook} are guarded by this. */
    private boolean left;

    /** Whether the JVM is exiting with no shutdown hook that would tell the launcher. */
    private boolean withoutHook;

    private ScheduledClient(
            ExternalLauncher launcher, JobAborter aborter, LaunchInfo info, ServerConnection connection, Inbox inbox) {
        super(info.ticket(), info.rank(), connection, inbox, Origin.SCHEDULER);
        this.launcher = launcher;
        this.aborter = aborter;
    }

    /** Waits for the ticket, and starts to connect. */
    public static Membership join(ExternalLauncher launcher, Settings settings) {
        Duration limit = Duration.ofSeconds(settings.valueOf(Setting.JOIN_SECONDS));
        JobAborter aborter = new JobAborter(launcher);
        try {
            return join(launcher, settings, limit, aborter);
        } catch (RuntimeException | Error e) {
            // The others may be waiting for this rank where only the launcher can reach them.
            aborter.soon(
                    JobAborter.FAILURE,
                    e instanceof MpiException ? String.valueOf(e.getMessage()) : "could not join the job: " + e);
            throw e;
        }
    }

    private static Membership join(ExternalLauncher launcher, Settings settings, Duration limit, JobAborter aborter) {
        LaunchInfo info = awaitTicket(launcher, limit);
        aborter.guard(Thread.currentThread(), info.rank());
        if (info.hosted() != null) {
            aborter.supervise(info.hosted(), limit);
        }
        // The program is not told that the job has ended: a stack trace from every rank would bury the cause.
        Inbox inbox = new Inbox(cause -> aborter.soon(
                JobAborter.FAILURE, "rank " + info.rank() + " ends with its job, which rank 0 hosts: " + cause));
        ServerConnection connection =
                SocketConnection.open(info.ticket(), info.rank(), settings.failureLimit(), true, inbox);
        ScheduledClient joined = new ScheduledClient(launcher, aborter, info, connection, inbox);
        joined.addShutdownHook();
        return joined;
    }

    /** Another thread does the work, since a call into a scheduler has no timeout and cannot be interrupted. */
    private static LaunchInfo awaitTicket(ExternalLauncher launcher, Duration limit) {
        FutureTask<LaunchInfo> task = new FutureTask<>(launcher::meet);
        Thread.ofPlatform().name("jmpi-launch").daemon().start(task);
        try {
            return task.get(limit.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw new MpiTimeoutException("after " + limit.toSeconds() + " s, " + launcher.delay() + ", or raise "
                    + Setting.JOIN_SECONDS.property());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new MpiException("interrupted while waiting for the other ranks to join", e);
        } catch (ExecutionException e) {
            Throwable cause = e.getCause();
            String text = cause instanceof IOException ? cause.getMessage() + "; " + launcher.cure() : "" + cause;
            throw new MpiException("could not join the job: " + text, cause == null ? e : cause);
        } finally {
            task.cancel(true);
        }
    }

    /**
     * The launcher is told only when the process exits. Until then an exception may still come, from the program or
     * from the close itself, and it must abort the job.
     */
    @Override
    public void leave() {
        if (!ended.getAndSet(true)) {
            aborter.guard(Thread.currentThread(), rank());
            super.leave();
            boolean exitsHere;
            synchronized (this) {
                left = true;
                exitsHere = withoutHook;
            }
            if (exitsHere) {
                exit();
            }
        }
    }

    @Override
    public void fail(String cause) {
        if (!ended.getAndSet(true)) {
            super.fail(cause);
            // Rank 0 acts first, unless it has refused this rank or is out of reach.
            aborter.soon(JobAborter.FAILURE, "rank " + rank() + " failed: " + cause);
        }
    }

    @Override
    public void abort(int exitCode, String reason) {
        ended.set(true);
        // Rank 0 must hear of it before it sees this process go. If this is rank 0, it knows already.
        if (rank() != 0) {
            super.abort(exitCode, reason);
        }
        aborter.now(exitCode, Aborts.describe("rank " + rank(), exitCode, reason));
        aborter.awaitIfBegun();
    }

    private synchronized void addShutdownHook() {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown, "jmpi-exit"));
        } catch (IllegalStateException exitingAlready) {
            withoutHook = true;
        }
    }

    /** Without this check, a launcher may take a rank that exits with 0 for a success, and still kill the others. */
    private void onShutdown() {
        boolean signalled = JvmThreads.isExitingOnSignal();
        synchronized (this) {
            if (signalled && !left) {
                withoutHook = true;
                return;
            }
        }
        awaitClose();
        if (!hasLeft()) {
            aborter.now(
                    JobAborter.FAILURE,
                    "rank " + rank()
                            + " exited without closing Mpi; open it in try-with-resources, or call MPI.Finalize");
            aborter.awaitIfBegun();
        }
        exit();
    }

    /** The program may close its Mpi in a hook of its own. Waits for that, while a thread is left that might do it. */
    private void awaitClose() {
        long start = System.nanoTime();
        while (!hasLeft()) {
            // The JVM starts its hooks one by one, so the first check comes after a pause too.
            var _ = Thread.interrupted();
            LockSupport.parkNanos(EXIT_PAUSE.toNanos());
            JvmThreads threads = new JvmThreads();
            boolean isHookAtWork = threads.hasWorkingNonDaemon() && !threads.hasCalledExit();
            boolean overdue = !isHookAtWork && System.nanoTime() - start > EXIT_LIMIT.toNanos();
            if (!threads.isClosingMpi() && (overdue || threads.isFinished())) {
                return;
            }
        }
    }

    private synchronized boolean hasLeft() {
        return left;
    }

    private void exit() {
        aborter.awaitDepartures();
        aborter.awaitIfBegun();
        try {
            launcher.finish();
        } catch (IOException e) {
            // Loggers may have been shut down by now.
            System.err.println("jmpi: rank " + rank() + " could not take leave of its launcher: " + e.getMessage());
        }
    }
}
