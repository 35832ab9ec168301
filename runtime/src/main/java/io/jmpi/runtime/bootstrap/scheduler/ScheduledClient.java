package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.client.ExitCheck;
import io.jmpi.runtime.bootstrap.client.Inbox;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.client.ServerConnection;
import io.jmpi.runtime.bootstrap.client.SocketConnection;
import io.jmpi.runtime.bootstrap.protocol.Aborts;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import io.jmpi.runtime.diagnosis.JvmThreads;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A membership in another launcher's job. It does from inside the process what {@code jmpirun} does from outside: rank
 * 0 hosts the coordinator, and a failure ends every rank. The coordinator and the connection to the launcher belong to
 * the process, and so outlast the membership.
 */
public final class ScheduledClient extends Membership {
    private static final long DEFAULT_JOIN_SECONDS = 600;

    private final ExternalLauncher launcher;
    private final JobAborter aborter;
    private final @Nullable AbortMonitor monitor;
    private final AtomicBoolean ended = new AtomicBoolean();

    /** Whether the membership is over, and not merely ending. Guarded by this, as is the next. */
    private boolean left;

    /** Whether the JVM is exiting with no shutdown hook that would tell the launcher. */
    private boolean withoutHook;

    private ScheduledClient(
            ExternalLauncher launcher,
            JobAborter aborter,
            @Nullable AbortMonitor monitor,
            LaunchInfo info,
            ServerConnection connection,
            Inbox inbox) {
        super(info.ticket(), info.rank(), connection, inbox, Origin.SCHEDULER);
        this.launcher = launcher;
        this.aborter = aborter;
        this.monitor = monitor;
    }

    /** Waits for the ticket, and starts to connect. */
    public static Membership join(ExternalLauncher launcher, Settings settings) {
        Duration limit = Duration.ofSeconds(settings.get(Setting.JOIN_SECONDS).orElse(DEFAULT_JOIN_SECONDS));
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
        LaunchInfo info = LaunchInfo.await(launcher, limit);
        aborter.guard(Thread.currentThread(), info.rank());
        JobUri ticket = info.ticket();
        Coordinator coordinator = info.hosted();
        AbortMonitor monitor = null;
        if (coordinator != null) {
            monitor = new AbortMonitor(ticket.size(), aborter);
            aborter.include(coordinator);
            coordinator.serve(limit, monitor);
        }
        // The program is not told that the job has ended: a stack trace from every rank would bury the cause.
        Inbox inbox = new Inbox(cause -> aborter.soon(
                JobAborter.FAILURE, "rank " + info.rank() + " ends with its job, which rank 0 hosts: " + cause));
        ServerConnection connection = SocketConnection.open(ticket, info.rank(), settings.failureLimit(), true, inbox);
        ScheduledClient joined = new ScheduledClient(launcher, aborter, monitor, info, connection, inbox);
        joined.addShutdownHook();
        return joined;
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
        if (monitor == null) {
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
        ExitCheck.awaitClose(this::hasLeft);
        if (!hasLeft()) {
            aborter.now(
                    JobAborter.FAILURE,
                    "rank " + rank()
                            + " exited without closing Mpi; open it in try-with-resources, or call MPI.Finalize");
            aborter.awaitIfBegun();
        }
        exit();
    }

    private synchronized boolean hasLeft() {
        return left;
    }

    private void exit() {
        if (monitor != null) {
            monitor.awaitDepartures();
        }
        aborter.awaitIfBegun();
        try {
            launcher.finish();
        } catch (IOException e) {
            // Loggers may have been shut down by now.
            System.err.println("jmpi: rank " + rank() + " could not take leave of its launcher: " + e.getMessage());
        }
    }
}
