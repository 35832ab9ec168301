package io.jmpi.runtime.bootstrap.server;

import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.Aborts;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.Idleness;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import io.jmpi.runtime.diagnosis.HangReport;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A coordinator's record of who is in a job, and its rules for who is told what. Does no I/O; not thread-safe. */
public final class JobState {
    public static final int MAX_SIZE = 1 << 20;
    public static final String LEFT_EARLY = "it left before all ranks had joined";

    private static final int MAX_RANKS_NAMED = 16;
    private static final int MAX_REVOCATIONS_KEPT = 1024;

    /** Carries notices to ranks, in order. It neither calls back into the job nor keeps {@code ranks}. */
    public interface NoticeSink {
        void deliver(ServerMessage notice, BitSet ranks);

        /** Runs a task later, as one of the job's calls. Ranks that share a JVM always answer, and need no timer. */
        default void schedule(Runnable task, Duration delay) {}

        /** Starts a job of these ranks and of workers that wait for a place. Returns null if there is none. */
        default Decision.@Nullable Successor succeed(BitSet survivors) {
            return null;
        }
    }

    private final int size;
    private final NoticeSink courier;
    private final byte[][] cards;
    private final BitSet admitted = new BitSet();
    private final BitSet present = new BitSet();
    private final BitSet published = new BitSet();
    private final List<Integer> unannouncedDepartures = new ArrayList<>();
    private final BitSet failed = new BitSet();
    private final HangReportCollector inquests;
    private final Agreements polls;
    private final Deadlocks deadlocks;

    /** The latest revocations. Many ranks may revoke a communicator at once, and passing on the first is enough. */
    private final SequencedSet<CommunicatorId> revoked = new LinkedHashSet<>();

    /** Whether a supervisor is ending the job over a failure, which a hang report would only bury. */
    private boolean doomed;

    /** Whether the first round of cards is complete. */
    private boolean formed;

    /** Why the job is over, kept for ranks that arrive afterwards. */
    private @Nullable ServerMessage ending;

    public JobState(int size, NoticeSink courier) {
        this.size = checkSize(size);
        this.courier = courier;
        this.cards = new byte[size][];
        this.inquests = new HangReportCollector(courier, this::explain);
        this.polls = new Agreements(courier, present);
        this.deadlocks = new Deadlocks(size, courier);
    }

    public static int checkSize(int size) {
        if (size < 1 || size > MAX_SIZE) {
            throw new IllegalArgumentException("a job has 1 to " + MAX_SIZE + " ranks, not " + size);
        }
        return size;
    }

    /** Lets a rank in and returns null, or returns why it may not come in. */
    public @Nullable ServerMessage admit(int rank) {
        if (rank < 0 || rank >= size) {
            return new ServerMessage.Ended("rank " + rank + " is outside this job, whose ranks are 0 to " + (size - 1));
        }
        if (ending != null) {
            return ending;
        }
        if (admitted.get(rank)) {
            return new ServerMessage.Ended("rank " + rank
                    + " has already joined this job; each rank can join only once,"
                    + " and a replacement joins without one");
        }
        admitted.set(rank);
        present.set(rank);
        return null;
    }

    /** The ranks that nobody has claimed, while the job can still form. */
    int[] freeRanks() {
        return IntStream.range(0, size)
                .filter(rank -> !admitted.get(rank))
                .limit(freeCount())
                .toArray();
    }

    int freeCount() {
        return ending != null ? 0 : size - admitted.cardinality();
    }

    boolean isPresent(int rank) {
        return present.get(rank);
    }

    int presentCount() {
        return present.cardinality();
    }

    boolean isForming() {
        return !formed && ending == null;
    }

    boolean isOver() {
        return !isForming() && present.isEmpty();
    }

    /** Takes a report from an admitted rank. Those of a rank that has gone are ignored. */
    public void accept(int rank, ClientMessage report) {
        if (!present.get(rank)) {
            return;
        }
        if (report instanceof ClientMessage.Card card) {
            publish(rank, card.bytes());
        } else if (report instanceof ClientMessage.Cast cast) {
            count(rank, cast.vote());
        } else if (report instanceof ClientMessage.Remind remind) {
            polls.remind(remind.poll());
        } else if (report instanceof ClientMessage.Abstain abstain) {
            polls.abstain(rank, abstain.poll());
        } else if (report instanceof ClientMessage.Idle idle) {
            noteIdleness(rank, idle.state());
        } else if (report instanceof ClientMessage.Signalled signalled) {
            sendWhenMade(inquireAfterSignal(), signalled.number(), rank);
        } else if (report instanceof ClientMessage.Revoke revoke) {
            revoke(rank, revoke);
        } else if (report instanceof ClientMessage.Answer answer) {
            inquests.add(answer.inquiry(), rank, answer.statement());
        } else if (report instanceof ClientMessage.Ask ask) {
            answer(rank, ask);
        } else if (report instanceof ClientMessage.Last) {
            depart(rank, report);
        }
        polls.close().forEach(this::proclaim);
        inquests.review(present);
    }

    /** Has a hang report made. Ranks that wait for the first cards have nothing to add to it. */
    CompletableFuture<String> inquire() {
        return inquests.open(formed ? present : new BitSet(), false);
    }

    /** As {@link #inquire}, but the report is empty if no rank is waiting, or if it has just gone to somebody else. */
    CompletableFuture<String> inquireAfterSignal() {
        return doomed || present.isEmpty()
                ? CompletableFuture.completedFuture("")
                : inquests.openForSignal(formed ? present : new BitSet(), formed);
    }

    /** Learns that a rank has failed, and that the supervisor will end the others. */
    void doom() {
        doomed = true;
    }

    private void answer(int rank, ClientMessage.Ask ask) {
        boolean wanted = ask.unlessWithin().isZero() || inquests.admitsStall(ask.unlessWithin());
        sendWhenMade(wanted ? inquire() : CompletableFuture.completedFuture(""), ask.number(), rank);
    }

    private void noteIdleness(int rank, @Nullable Idleness state) {
        if (deadlocks.update(rank, state, presentCount()) && !doomed) {
            sendWhenMade(inquire(), Membership.DEADLOCK_REPORT, rank);
        }
    }

    private void sendWhenMade(CompletableFuture<String> report, int number, int rank) {
        var _ = report.thenAccept(text -> {
            BitSet recipient = new BitSet();
            recipient.set(rank, present.get(rank));
            courier.deliver(new ServerMessage.Findings(number, text), recipient);
        });
    }

    private String explain(SortedMap<Integer, RankSnapshot> statements) {
        return HangReport.of(size, statements, this::describeSilence, polls.missingByVoter());
    }

    private String describeSilence(int rank) {
        if (!admitted.get(rank)) {
            return "not in the job yet, before Mpi.init or Mpi.join";
        }
        if (!present.get(rank)) {
            return failed.get(rank) ? "failed" : ending != null ? "ended with the job" : "gone, having closed Mpi";
        }
        return formed
                ? "NO ANSWER: frozen, cut off, stuck in native code, or still connecting"
                : "waiting in Mpi.init or Mpi.join for the others";
    }

    private void depart(int rank, ClientMessage report) {
        present.clear(rank);
        deadlocks.onDeparture(rank);
        if (report instanceof ClientMessage.Abort abort) {
            end(new ServerMessage.Ended(Aborts.describe("rank " + rank, abort.exitCode(), abort.reason())));
        } else if (report instanceof ClientMessage.Fail fail) {
            fail(rank, fail.cause());
        } else if (formed) {
            unannouncedDepartures.add(rank);
        } else {
            fail(rank, LEFT_EARLY);
        }
    }

    /** Tells of all ranks that left since the last call in one notice, so that N ranks need not cost N² notices. */
    public void announceDepartures() {
        if (!unannouncedDepartures.isEmpty()) {
            courier.deliver(new ServerMessage.Left(List.copyOf(unannouncedDepartures)), present);
            unannouncedDepartures.clear();
        }
    }

    /** Ends the job if it still lacks a rank. */
    public void deadlinePassed(Duration deadline) {
        if (!formed) {
            BitSet come = admitted.cardinality() < size ? admitted : published;
            int absent = size - come.cardinality();
            end(new ServerMessage.TimedOut(
                    (absent == 1 ? "rank " : "ranks ") + nameAbsent(come, absent) + " of a job of " + size
                            + " did not join within " + deadline.toMillis() / 1000.0 + " s of the first;"
                            + " start every rank, or give the Rendezvous a longer deadline"
                            + " (under a scheduler, jmpi.join.seconds)"));
        }
    }

    void end(ServerMessage why) {
        if (ending == null) {
            ending = why;
            announceDepartures();
            courier.deliver(why, present);
            present.clear();
            inquests.review(present);
        }
    }

    private void publish(int rank, byte[] card) {
        cards[rank] = card;
        published.set(rank);
        if (published.nextClearBit(0) == size) {
            formed = true;
            published.clear();
            courier.deliver(new ServerMessage.Cards(List.of(cards)), present);
        }
    }

    /** Two ranks that cannot reach each other cannot both stay. The first to say so does. */
    private void count(int rank, Vote vote) {
        for (int lost : vote.lost().stream().toArray()) {
            if (present.get(lost)) {
                String cause = "rank " + rank + " could not reach it";
                BitSet alone = new BitSet();
                alone.set(lost);
                courier.deliver(new ServerMessage.Ended("rank " + lost + " was declared dead: " + cause), alone);
                depart(lost, new ClientMessage.Fail(cause));
            }
        }
        polls.cast(rank, vote);
    }

    /** Comes after the news of every rank that the verdict leaves out. */
    private void proclaim(Decision verdict) {
        BitSet voters = new BitSet();
        verdict.ballots().forEach(ballot -> voters.set(ballot.rank()));
        boolean admits = !voters.isEmpty()
                && verdict.spansJob()
                && verdict.ballots().stream().allMatch(ballot -> ballot.motion() == Vote.Motion.ADMIT);
        Decision.Successor successor = admits ? courier.succeed(voters) : null;
        announceDepartures();
        courier.deliver(
                new ServerMessage.Decided(
                        new Decision(verdict.poll(), verdict.ballots(), verdict.outsider(), successor)),
                voters);
    }

    private void revoke(int rank, ClientMessage.Revoke revoke) {
        if (revoked.add(revoke.communicator())) {
            if (revoked.size() > MAX_REVOCATIONS_KEPT) {
                revoked.removeFirst();
            }
            BitSet others = (BitSet) revoke.members().ranks().clone();
            others.and(present);
            others.clear(rank);
            courier.deliver(new ServerMessage.Revoked(revoke.members(), rank), others);
        }
    }

    private void fail(int rank, String cause) {
        failed.set(rank);
        ServerMessage failure = new ServerMessage.Failed(rank, cause);
        if (formed) {
            announceDepartures();
            courier.deliver(failure, present);
        } else {
            end(failure);
        }
    }

    private String nameAbsent(BitSet come, int absent) {
        StringJoiner names = new StringJoiner(", ");
        int rank = -1;
        for (int named = 0; named < Math.min(absent, MAX_RANKS_NAMED); named++) {
            rank = come.nextClearBit(rank + 1);
            names.add(Integer.toString(rank));
        }
        return absent > MAX_RANKS_NAMED ? names + " and " + (absent - MAX_RANKS_NAMED) + " more" : names.toString();
    }
}
