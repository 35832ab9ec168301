package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.client.BootstrapClient;
import io.jmpi.runtime.bootstrap.client.ExitCheck;
import io.jmpi.runtime.bootstrap.client.Inbox;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.client.ServerConnection;
import io.jmpi.runtime.bootstrap.client.SocketConnection;
import io.jmpi.runtime.bootstrap.protocol.Aborts;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.Idleness;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import io.jmpi.runtime.diagnosis.JvmThreads;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A membership in another launcher's job. It does from inside the process what {@code jmpirun} does from outside: rank
 * 0 hosts the coordinator, and a failure ends every rank. The coordinator and the tie to the launcher belong to the
 * process, and so outlast the membership.
 */
public final class ScheduledClient implements Membership {
    private static final long DEFAULT_JOIN_SECONDS = 600;

    private final ExternalLauncher launch;
    private final JobAborter ending;
    private final @Nullable AbortMonitor overseer;
    private final Membership member;
    private final AtomicBoolean ended = new AtomicBoolean();

    /** Whether the membership is over, and not merely ending. Guarded by this, as is the next. */
    private boolean left;

    /** Whether the JVM is exiting with no shutdown hook that would take leave of the launcher. */
    private boolean withoutHook;

    private ScheduledClient(
            ExternalLauncher launch, JobAborter ending, @Nullable AbortMonitor overseer, Membership member) {
        this.launch = launch;
        this.ending = ending;
        this.overseer = overseer;
        this.member = member;
    }

    /** Waits for the ticket, and starts to connect. */
    public static Membership join(ExternalLauncher launch, Settings settings) {
        Duration limit = Duration.ofSeconds(settings.get(Setting.JOIN_SECONDS).orElse(DEFAULT_JOIN_SECONDS));
        JobAborter ending = new JobAborter(launch);
        try {
            return join(launch, settings, limit, ending);
        } catch (RuntimeException | Error e) {
            // The others may be waiting for this rank where only the launcher can reach them.
            ending.soon(
                    JobAborter.FAILURE,
                    e instanceof MpiException ? String.valueOf(e.getMessage()) : "could not join the job: " + e);
            throw e;
        }
    }

    private static Membership join(ExternalLauncher launch, Settings settings, Duration limit, JobAborter ending) {
        LaunchInfo arrival = LaunchInfo.await(launch, limit);
        ending.guard(Thread.currentThread(), arrival.rank());
        JobUri ticket = arrival.ticket();
        Coordinator coordinator = arrival.hosted();
        AbortMonitor overseer = null;
        if (coordinator != null) {
            overseer = new AbortMonitor(ticket.size(), ending);
            ending.include(coordinator);
            coordinator.serve(limit, overseer);
        }
        Inbox inbox = new Inbox();
        ServerConnection uplink = SocketConnection.open(ticket, arrival.rank(), settings.failureLimit(), true, inbox);
        ScheduledClient joined = new ScheduledClient(
                launch, ending, overseer, new BootstrapClient(ticket, arrival.rank(), uplink, inbox, Origin.SCHEDULER));
        joined.addShutdownHook();
        return joined;
    }

    @Override
    public Origin origin() {
        return member.origin();
    }

    @Override
    public long jobId() {
        return member.jobId();
    }

    @Override
    public int rank() {
        return member.rank();
    }

    @Override
    public int size() {
        return member.size();
    }

    @Override
    public byte[] key() {
        return member.key();
    }

    @Override
    public Route route() {
        return member.route();
    }

    @Override
    public List<byte[]> exchange(byte[] card) {
        return member.exchange(card);
    }

    @Override
    public void watch(Listener listener) {
        member.watch(new Listener() {
            @Override
            public void rankLeft(int rank) {
                listener.rankLeft(rank);
            }

            @Override
            public void rankFailed(int rank, String cause) {
                listener.rankFailed(rank, cause);
            }

            @Override
            public void decided(Decision verdict) {
                listener.decided(verdict);
            }

            @Override
            public void reminded(Vote.Poll poll, long context) {
                listener.reminded(poll, context);
            }

            @Override
            public void revoked(ContextMap members, int byRank) {
                listener.revoked(members, byRank);
            }

            @Override
            public void deadlocked(boolean now) {
                listener.deadlocked(now);
            }

            @Override
            public RankSnapshot statement() {
                return listener.statement();
            }

            @Override
            public void reported(int number, String report) {
                listener.reported(number, report);
            }

            // The program is not told: a stack trace from every rank would bury the cause.
            @Override
            public void jobEnded(String cause) {
                ending.soon(JobAborter.FAILURE, "rank " + rank() + " ends with its job, which rank 0 hosts: " + cause);
            }
        });
    }

    @Override
    public void vote(Vote vote) {
        member.vote(vote);
    }

    @Override
    public void remind(Vote.Poll poll) {
        member.remind(poll);
    }

    @Override
    public void abstain(Vote.Poll poll) {
        member.abstain(poll);
    }

    @Override
    public void revoke(CommunicatorId communicator, ContextMap members) {
        member.revoke(communicator, members);
    }

    @Override
    public void setIdle(@Nullable Idleness state) {
        member.setIdle(state);
    }

    @Override
    public void askAfterSignal(int number) {
        member.askAfterSignal(number);
    }

    @Override
    public void askForReport(int number, Duration unlessWithin) {
        member.askForReport(number, unlessWithin);
    }

    @Override
    public void trace(String events) {
        member.trace(events);
    }

    @Override
    public Membership follow(Decision.Successor successor, int rank, Settings settings) {
        return member.follow(successor, rank, settings);
    }

    /**
     * The rest waits for the process to exit. An exception may be on its way out, or be thrown by the close itself, and
     * then the job is to be aborted.
     */
    @Override
    public void leave() {
        if (!ended.getAndSet(true)) {
            ending.guard(Thread.currentThread(), rank());
            member.leave();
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
            member.fail(cause);
            // Rank 0 acts first, unless it has refused this rank or is out of reach.
            ending.soon(JobAborter.FAILURE, "rank " + rank() + " failed: " + cause);
        }
    }

    @Override
    public void abort(int exitCode, String reason) {
        ended.set(true);
        // Rank 0 must hear of it before it sees this process go. If this is rank 0, it needs no telling.
        if (overseer == null) {
            member.abort(exitCode, reason);
        }
        ending.now(exitCode, Aborts.describe("rank " + rank(), exitCode, reason));
        ending.awaitIfBegun();
    }

    private synchronized void addShutdownHook() {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown, "jmpi-exit"));
        } catch (IllegalStateException exitingAlready) {
            withoutHook = true;
        }
    }

    /** Left to itself, a launcher may take a rank that exits with 0 for a success, and still kill the others. */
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
            ending.now(
                    JobAborter.FAILURE,
                    "rank " + rank()
                            + " exited without closing Mpi; open it in try-with-resources, or call MPI.Finalize");
            ending.awaitIfBegun();
        }
        exit();
    }

    private synchronized boolean hasLeft() {
        return left;
    }

    private void exit() {
        if (overseer != null) {
            overseer.awaitDepartures();
        }
        ending.awaitIfBegun();
        try {
            launch.finish();
        } catch (IOException e) {
            // Loggers may have been shut down by now.
            System.err.println("jmpi: rank " + rank() + " could not take leave of its launcher: " + e.getMessage());
        }
    }
}
