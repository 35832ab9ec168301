package io.jmpi.runtime.comm;

import io.jmpi.mtl.EngineDump;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.diagnosis.CallSite;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import io.jmpi.runtime.diagnosis.RankSnapshot.Kind;
import io.jmpi.runtime.trace.SlowCalls;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A wait that has outlasted its first slice. Hang reports list it until it is closed, and it asks for one if it stalls.
 */
public final class LongWait implements AutoCloseable {
    final Thread thread = Thread.currentThread();
    final long start = System.nanoTime() - Waiter.SLICE_NANOS;

    private final RankContext rank;
    private final CommContext comm;
    private final String call;
    private final Subject subject;
    private final SlowCalls.Pending event;
    private final boolean isTransfer;
    private final List<Integer> alternatives;
    private long stallNanos;
    private volatile boolean endsByItself = true;

    private record Subject(Kind kind, int peer, int tag, long number) {}

    /** Begins the wait. */
    public LongWait(RankContext rank, CommContext comm, Awaitable awaited, String call) {
        this.rank = rank;
        this.comm = comm;
        this.call = call;
        this.subject = subjectOf(awaited, rank.contexts.openOn(comm.ownContext()));
        this.isTransfer = awaited instanceof Waiter.Transfer;
        this.alternatives = awaited instanceof Waiter.AnyOf any ? any.peers() : List.of();
        this.event = SlowCalls.begin(rank.rank(), call, comm.name());
        this.stallNanos = rank.settings().stallLimit().toNanos();
        rank.idleDetector.add(this);
    }

    /**
     * Called in each slice. Checks for a deadlock, and asks for a report at the stall limit and again each time that
     * the wait has doubled.
     *
     * @param willEnd whether the wait has a timeout, or is about to be given up
     */
    public void checkForStall(boolean willEnd) {
        endsByItself = willEnd;
        rank.idleDetector.sample();

        long waited = System.nanoTime() - start;
        if (stallNanos > 0 && waited >= stallNanos) {
            rank.hangReports.reportStall(call, Duration.ofNanos(stallNanos));
            stallNanos = 2 * Math.max(stallNanos, waited / 2);
        }
    }

    RankThreads.State state() {
        if (isTransfer) {
            return RankThreads.State.BUSY;
        }
        return endsByItself ? RankThreads.State.BLOCKED_FOR_A_TIME : RankThreads.State.BLOCKED;
    }

    RankSnapshot.Wait describe() {
        long millis = Duration.ofNanos(System.nanoTime() - start).toMillis();
        return new RankSnapshot.Wait(
                subject.kind,
                call,
                comm.name(),
                subject.peer,
                subject.tag,
                subject.number,
                millis,
                CallSite.of(thread));
    }

    /** For a wait that any of several peers can end, those peers. Empty unless all of them are known. */
    List<RankSnapshot.Dependency> dependencies() {
        List<Integer> peers = alternatives.stream().distinct().toList();
        return peers.size() > RankSnapshot.MAX_ENTRIES || peers.stream().anyMatch(peer -> peer < 0)
                ? List.of()
                : peers.stream()
                        .map(peer -> new RankSnapshot.Dependency(rank.rank(), peer, true))
                        .toList();
    }

    /** The posted receive that it waits for, or null if it waits for something else. */
    EngineDump.@Nullable Unmatched receive() {
        return subject.kind == Kind.RECEIVE
                ? new EngineDump.Unmatched(comm.ownContext(), subject.peer, subject.tag)
                : null;
    }

    @Override
    public void close() {
        rank.idleDetector.remove(this);
        event.end(System.nanoTime() - start);
    }

    private static Subject subjectOf(Awaitable awaited, ContextIdAllocator.@Nullable Open open) {
        // A blocking collective that waits is always the latest.
        long latestCollective = open == null ? -1 : open.collectivesBegun().getAsLong() - 1;
        return switch (awaited) {
            case Waiter.Collective collective ->
                new Subject(Kind.COLLECTIVE, RankSnapshot.ANY, RankSnapshot.ANY, collective.number());
            case Operation part
            when CommContext.isCollective(part.context()) ->
                new Subject(Kind.COLLECTIVE, RankSnapshot.ANY, RankSnapshot.ANY, latestCollective);
            case Operation message ->
                new Subject(message instanceof Receive ? Kind.RECEIVE : Kind.OTHER, message.peer(), message.tag(), 0);
            case Waiter.Search probe -> new Subject(Kind.RECEIVE, probe.source(), probe.tag(), 0);
            case FaultTolerance.Round _ -> new Subject(Kind.VOTE, RankSnapshot.ANY, RankSnapshot.ANY, 0);
            case Waiter.OnPeer need -> new Subject(Kind.OTHER, need.peer(), RankSnapshot.ANY, 0);
            default -> new Subject(Kind.OTHER, RankSnapshot.ANY, RankSnapshot.ANY, 0);
        };
    }
}
