package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.mtl.Awaitable;
import io.jmpi.runtime.bootstrap.Membership;
import io.jmpi.runtime.bootstrap.Verdict;
import io.jmpi.runtime.bootstrap.Vote;
import io.jmpi.runtime.bootstrap.Vote.Motion;
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.trace.Recorder;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one communicator that work in spite of failures. Each is a round of voting. A failure may send one rank
 * to shrink while another, whose last call succeeded, has gone on to agree or admit: then the other is told no, and
 * the first votes again until all have joined it.
 */
public final class Recovery {
    private final Rank rank;
    private final Scope scope;
    private final Revocation revocation;
    private final AtomicLong rounds = new AtomicLong();

    /** A round whose wait timed out or was interrupted. The other ranks count its vote, so the next call resumes it. */
    private final AtomicReference<@Nullable Round> unfinished = new AtomicReference<>();

    private record Round(Vote vote, CompletableFuture<Verdict> verdict) {}

    public Recovery(Rank rank, Scope scope, Revocation revocation) {
        this.rank = rank;
        this.scope = scope;
        this.revocation = revocation;
    }

    /** Notes that the program has closed the communicator, and so will cast no more votes on it. */
    public void close() {}

    public void revoke() {
        rank.council().revoke(scope, revocation);
    }

    /** Returns the bitwise and of the survivors' flags. */
    public int agree(int flags, long timeoutNanos) {
        return and(finish(begin(Motion.AGREE, () -> flags), timeoutNanos));
    }

    /** As {@link #agree}, for a caller who will not come back to a round that it has given up. */
    public int agreeOnce(int flags) {
        try {
            return agree(flags, Waiter.FOREVER);
        } finally {
            unfinished.set(null);
        }
    }

    /** Returns a scope of the survivors, in their order. */
    public Scope shrink(long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        Round round = begin(Motion.SHRINK, rank.contexts()::reserve);
        while (true) {
            List<Verdict.Ballot> ballots =
                    finish(round, Waiter.remaining(timeoutNanos, start)).ballots();
            if (ballots.stream().allMatch(ballot -> ballot.motion() == Motion.SHRINK)) {
                return scopeOf(ballots);
            }
            round = cast(Motion.SHRINK, round.vote.value());
        }
    }

    /** Starts to join a job of the survivors and their replacements, or returns null if no worker waits. */
    public @Nullable Membership admit() {
        for (int peer = 0; peer < rank.size(); peer++) {
            if (!scope.members().contains(peer) && rank.engine().absenceOf(peer) == null) {
                throw new IllegalStateException(
                        "admit needs all of the job's survivors, but this communicator lacks rank " + peer
                                + "; call it on the world, or on what shrink has made of the world");
            }
        }
        Verdict verdict = finish(begin(Motion.ADMIT, () -> 0), Waiter.FOREVER);
        Verdict.Successor successor = verdict.successor();
        List<Integer> survivors =
                verdict.ballots().stream().map(Verdict.Ballot::rank).toList();
        return successor == null ? null : rank.follow(successor, survivors.indexOf(rank.rank()));
    }

    /** The result of an unfinished agree can be done without, but the others act on that of a shrink or an admit. */
    private Round begin(Motion motion, LongSupplier value) {
        Round earlier = unfinished.getAndSet(null);
        if (earlier == null || (earlier.vote.motion() == Motion.AGREE && motion != Motion.AGREE)) {
            return cast(motion, value.getAsLong());
        }
        if (earlier.vote.motion() != motion) {
            unfinished.set(earlier);
            throw new IllegalStateException("an earlier " + nameOf(earlier.vote.motion())
                    + " timed out or was interrupted; call it again to finish it, or close the Mpi");
        }
        return earlier;
    }

    private Round cast(Motion motion, long value) {
        Members members = scope.members();
        BitSet lost = members.failed(rank.engine()).peerSet();
        Vote vote =
                new Vote(new Vote.Poll(scope.id(), rounds.getAndIncrement()), members.peerSet(), lost, motion, value);
        return new Round(vote, rank.council().cast(vote));
    }

    private Verdict finish(Round round, long timeoutNanos) {
        Recorder recorder = rank.recorder();
        String name = nameOf(round.vote.motion());
        return recorder == null
                ? awaitVerdict(round, timeoutNanos)
                : recorder.record(new Activity(name, name, scope.name()), () -> awaitVerdict(round, timeoutNanos));
    }

    private Verdict awaitVerdict(Round round, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        Motion motion = round.vote.motion();
        Waiter waiter = new Waiter(rank, scope);
        Awaitable decided = round.verdict::isDone;
        unfinished.set(round);
        if (!waiter.awaitBriefly(decided, timeoutNanos, start)) {
            waiter.awaitRest(
                    decided,
                    timeoutNanos,
                    start,
                    () -> nameOf(motion),
                    () -> rank.engine().absenceOf(rank.rank()));
        }
        unfinished.set(null);
        Verdict verdict = round.verdict.join();
        for (Verdict.Ballot ballot : verdict.ballots()) {
            if (ballot.motion() != motion && ballot.motion() != Motion.SHRINK && motion != Motion.SHRINK) {
                throw new MpiException(waiter.subject(nameOf(motion)) + " failed: rank " + ballot.rank() + " called "
                        + nameOf(ballot.motion()) + " instead; make these calls in one order on all ranks");
            }
        }
        return verdict;
    }

    private static int and(Verdict verdict) {
        int flags = -1;
        for (Verdict.Ballot ballot : verdict.ballots()) {
            flags &= ballot.motion() == Motion.AGREE ? (int) ballot.value() : 0;
        }
        return flags;
    }

    private Scope scopeOf(List<Verdict.Ballot> ballots) {
        Map<Integer, Long> contexts = new HashMap<>();
        ballots.forEach(ballot -> contexts.put(ballot.rank(), ballot.value()));
        Members old = scope.members();
        old.peers().filter(peer -> !contexts.containsKey(peer)).forEach(rank.engine()::acknowledge);
        Members survivors = old.with(old.peers().filter(contexts::containsKey).toArray());
        return new Scope(
                survivors,
                survivors
                        .peers()
                        .mapToLong(peer -> contexts.getOrDefault(peer, 0L))
                        .toArray());
    }

    private static String nameOf(Motion motion) {
        return motion.name().toLowerCase(Locale.ROOT);
    }
}
