package io.jmpi.runtime.bootstrap.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.protocol.Version;
import io.jmpi.sys.Threads;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedMap;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Assigns a coordinator's connections to their jobs: the ticket's own job, and the successors that form when survivors
 * admit replacements. A worker without a rank waits here for one. Used by the event loop alone.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Timers end with the loop.
final class JobRegistry {
    /** Catches a write that has failed for lack of memory, since its rank would wait for the notice for ever. */
    final ChannelFutureListener writeCheck = write -> {
        if (write.cause() instanceof Error error) {
            // Not at once, since this may run inside a call of the job's.
            Threads.retryWhileHeapIsFull(() -> write.channel().eventLoop().execute(() -> crash(error)));
        }
    };

    private final String version = Version.current();
    private final EventLoop loop;
    private final @Nullable Duration deadline;
    private final JobConnections first;
    private final SequencedMap<Long, JobConnections> successors = new LinkedHashMap<>();
    private final List<Succession> forming = new ArrayList<>();
    private final SequencedSet<RankConnection> waiting = new LinkedHashSet<>();
    private final Set<RankConnection> connections = new HashSet<>();
    private final @Nullable Supervisor supervisor;
    private boolean deadlineRunning;
    private @Nullable Error crash;

    /** Linked in advance, since it runs when the heap may be full. */
    private final Runnable crashReport = this::reportCrash;

    /** The ranks of {@code old} that are to be the first ranks of {@code next}. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Succession(JobState old, int[] survivors, JobState next) {}

    JobRegistry(JobUri ticket, EventLoop loop, @Nullable Duration deadline, @Nullable Supervisor supervisor) {
        this.loop = loop;
        this.deadline = deadline;
        this.supervisor = supervisor;
        this.first = new JobConnections(ticket.jobId(), ticket.size(), this, loop, supervisor);
    }

    /** Gives the connection a rank or refuses it, now or later. */
    void greet(ClientMessage.Hello hello, RankConnection connection) {
        JobConnections job = hello.jobId() == first.jobId ? first : successors.get(hello.jobId());
        connections.add(connection);
        if (crash != null) {
            reportCrash();
        } else if (!hello.version().equals(version)) {
            String who = hello.rank() == ClientMessage.ANY_RANK ? "this worker" : "rank " + hello.rank();
            connection.refuse(new ServerMessage.Ended(who + " runs jmpi " + hello.version()
                    + " but its coordinator runs jmpi " + version + "; use one version everywhere"));
        } else if (job == null) {
            connection.refuse(new ServerMessage.Ended("it is over"));
        } else if (hello.rank() == ClientMessage.ANY_RANK) {
            waiting.add(connection);
            startDeadline();
            afterDeadline(() -> dismiss(connection));
        } else if (connection.join(job, hello.rank())) {
            startDeadline();
        }
        review();
    }

    void forget(RankConnection connection) {
        waiting.remove(connection);
        connections.remove(connection);
    }

    /** Ends every job. The error may have interrupted an update, so no state can be trusted any more. */
    void crash(Error cause) {
        if (crash == null) {
            crash = cause;
            Threads.retryWhileHeapIsFull(crashReport);
        }
    }

    /** Wraps a task for the event loop, which would only log its error. */
    Runnable guard(Runnable task) {
        return () -> {
            try {
                task.run();
            } catch (Error e) {
                crash(e);
            }
        };
    }

    private void reportCrash() {
        String why = "the job's coordinator failed: " + crash;
        if (supervisor != null) {
            supervisor.coordinatorFailed(why);
        } else {
            List.copyOf(connections).forEach(connection -> connection.refuse(new ServerMessage.Ended(why)));
        }
    }

    /** Starts a job of the survivors and of as many waiting workers as {@code old} lacks. Null if that is none. */
    Decision.@Nullable Successor succeed(JobState old, int[] survivors) {
        int newcomers = Math.min(waiting.size(), first.size() - old.presentCount());
        if (newcomers == 0) {
            return null;
        }
        JobConnections next = new JobConnections(
                ThreadLocalRandom.current().nextLong(), survivors.length + newcomers, this, loop, null);
        successors.put(next.jobId, next);
        forming.add(new Succession(old, survivors, next.state));
        for (int rank = survivors.length; rank < next.size(); rank++) {
            waiting.removeFirst().assign(next, rank);
        }
        afterDeadline(() -> expire(next));
        return new Decision.Successor(next.jobId, next.size());
    }

    /** Acts on whatever has changed in a job. */
    void review() {
        // Ranks are assigned only once enough workers wait, so that a late worker can still ask for its own rank.
        if (first.state.isForming() && !waiting.isEmpty() && waiting.size() >= first.state.freeCount()) {
            fillFirstJob();
        }
        forming.removeIf(JobRegistry::isResolved);
        successors.values().removeIf(job -> job.state.isOver());
        if (first.state.isOver() && successors.isEmpty()) {
            refuseWaiting("it is over: all of its ranks have left or failed");
        }
    }

    /** Has a hang report made of the newest job. */
    CompletableFuture<String> requestReport(boolean afterSignal) {
        JobState newest = (successors.isEmpty() ? first : successors.lastEntry().getValue()).state;
        String workers = waiting.isEmpty() ? "" : "\nWorkers that wait for a rank: " + waiting.size() + ".";
        return afterSignal
                ? newest.requestReportAfterSignal()
                : newest.requestReport().thenApply(report -> report + workers);
    }

    void end(String why) {
        first.state.end(new ServerMessage.Ended(why));
        successors.values().forEach(job -> job.state.end(new ServerMessage.Ended(why)));
        refuseWaiting(why);
    }

    /** A survivor that dies before it has connected again would otherwise be waited for. */
    private static boolean isResolved(Succession succession) {
        for (int rank = 0; rank < succession.survivors.length && succession.next.isForming(); rank++) {
            if (!succession.old.isPresent(succession.survivors[rank])) {
                succession.next.end(new ServerMessage.Failed(rank, ServerMessage.LEFT_EARLY));
            }
        }
        return !succession.next.isForming();
    }

    private void fillFirstJob() {
        for (int free = first.state.freeCount(); free > 0 && !waiting.isEmpty(); free--) {
            waiting.removeFirst().assign(first, first.state.firstFreeRank());
        }
    }

    private void startDeadline() {
        if (!deadlineRunning) {
            deadlineRunning = true;
            afterDeadline(() -> expire(first));
        }
    }

    private void expire(JobConnections job) {
        // The workers that did arrive get their ranks first, so that they are not reported as absent.
        fillFirstJob();
        if (deadline != null) {
            job.state.deadlinePassed(deadline);
        }
        review();
    }

    private void dismiss(RankConnection connection) {
        if (waiting.remove(connection)) {
            connection.refuse(
                    new ServerMessage.TimedOut("the job had formed without this worker, and did not admit it within"
                            + " the Rendezvous's deadline; start only " + first.size()
                            + " workers, have the survivors of a"
                            + " failure call admit, or give the Rendezvous a longer deadline"));
        }
    }

    private void refuseWaiting(String why) {
        while (!waiting.isEmpty()) {
            waiting.removeFirst().refuse(new ServerMessage.Ended(why));
        }
    }

    private void afterDeadline(Runnable task) {
        if (deadline != null) {
            loop.schedule(guard(task), MILLISECONDS.convert(deadline), MILLISECONDS);
        }
    }
}
