package io.jmpi.runtime.comm;

import io.jmpi.MpiException;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import io.jmpi.runtime.bootstrap.protocol.Vote.Motion;
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.trace.Recorder;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one communicator that work in spite of failures. Each is a round of voting. A failure may send one rank
 * to shrink while another, whose last call succeeded, has gone on to agree or admit: then the other is told no, and
 * the first votes again until all have joined it. Thread-safe.
 */
public final class FaultTolerance {
    private static final long FIRST_REMINDER_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final RankContext rank;
    private final CommContext scope;
    private final Revocation revocation;
    private final AtomicLong rounds = new AtomicLong();

    /**
     * Rounds whose waits timed out or were interrupted. The other ranks count their votes, so the next calls resume
     * them. A round that a thread is still waiting for is that thread's alone, and is not here. Guarded by this.
     */
    private final Deque<Round> unfinished = new ArrayDeque<>(0);

    private boolean closed;

    /** A vote, and the wait for its result. One thread has it at a time. */
    final class Round implements Awaitable {
        private final Vote vote;
        private final CompletableFuture<Decision> verdict;
        private final long castAt = System.nanoTime();
        private long nextReminder = castAt;

        private Round(Vote vote) {
            this.vote = vote;
            this.verdict = rank.ftClient().cast(scope, vote);
        }

        @Override
        public boolean isDone() {
            return verdict.isDone();
        }

        /** Has the ranks that have not voted asked, less and less often, whether they have closed the communicator. */
        private void remindOthers() {
            long now = System.nanoTime();
            if (now - nextReminder >= 0) {
                nextReminder = now + Math.min((now - castAt) / 2, LONGEST_PAUSE_NANOS);
                rank.ftClient().remind(vote.poll());
            }
        }
    }

    public FaultTolerance(RankContext rank, CommContext scope, Revocation revocation) {
        this.rank = rank;
        this.scope = scope;
        this.revocation = revocation;
    }

    public CommContext comm() {
        return scope;
    }

    /** Notes that the program has closed the communicator, and so will cast no more votes on it. */
    public synchronized void close() {
        closed = true;
        rank.ftClient().stopVoting(scope);
        unfinished.forEach(this::abandon);
        unfinished.clear();
    }

    public void revoke() {
        rank.ftClient().revoke(scope, revocation);
    }

    /** Returns the bitwise and of the survivors' flags. */
    public int agree(int flags, long timeoutNanos) {
        Round earlier = resume(Motion.AGREE, flags);
        return and(finish(earlier == null ? cast(Motion.AGREE, flags) : earlier, timeoutNanos));
    }

    /**
     * As {@link #agree}, for a vote that the other ranks act on at once, so that this rank has to learn the result too.
     * An interrupt is kept for the caller's next wait.
     */
    public int agreeUninterruptibly(int flags) {
        Round round = cast(Motion.AGREE, flags);
        boolean interrupted = false;
        try {
            while (true) {
                interrupted |= Thread.interrupted();
                try {
                    await(round, Waiter.FOREVER);
                    return and(resultOf(round));
                } catch (MpiException e) {
                    if (!(e.getCause() instanceof InterruptedException)) {
                        throw e;
                    }
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns a scope of the survivors, in their order. */
    public CommContext shrink(long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        Round earlier = resume(Motion.SHRINK, 0);
        Round round = earlier == null ? castShrink(rank.contexts().reserve()) : earlier;
        while (true) {
            List<Decision.Ballot> ballots =
                    finish(round, Waiter.remaining(timeoutNanos, start)).ballots();
            if (ballots.stream().allMatch(ballot -> ballot.motion() == Motion.SHRINK)) {
                return scopeOf(ballots);
            }
            round = castShrink(round.vote.value());
        }
    }

    /** Starts to join a job of the survivors and their replacements, or returns null if no worker waits. */
    public @Nullable Membership admit() {
        Round earlier = resume(Motion.ADMIT, 0);
        Decision verdict = finish(earlier == null ? cast(Motion.ADMIT, 0) : earlier, Waiter.FOREVER);
        // Ranks hear of a departure at different times, so only the coordinator can say this for all of them alike.
        if (!verdict.spansJob()) {
            throw new IllegalStateException("admit needs all of the job's survivors, but this communicator lacks rank "
                    + verdict.outsider() + "; call it on the world, or on what shrink has made of the world");
        }
        Decision.Successor successor = verdict.successor();
        List<Integer> survivors =
                verdict.ballots().stream().map(Decision.Ballot::rank).toList();
        return successor == null ? null : rank.follow(successor, survivors.indexOf(rank.rank()));
    }

    /**
     * Returns the unfinished round that this call continues, or null if it is to vote. The result of an unfinished
     * agree can be done without, but the others act on that of a shrink or an admit.
     */
    private synchronized @Nullable Round resume(Motion motion, int flags) {
        if (motion != Motion.AGREE) {
            unfinished.removeIf(round -> round.vote.motion() == Motion.AGREE);
        }
        Round earlier = unfinished.peek();
        if (earlier == null) {
            return null;
        }
        if (earlier.vote.motion() != motion) {
            throw new IllegalStateException("an earlier " + nameOf(earlier.vote.motion())
                    + " timed out or was interrupted; call it again to finish it, or close the Mpi");
        }
        if (motion == Motion.AGREE && earlier.vote.value() != flags) {
            throw new IllegalStateException("an earlier agree timed out or was interrupted, and its vote of "
                    + describe(earlier.vote.value()) + " still counts, so it cannot become " + describe(flags)
                    + "; finish it by calling agree with the earlier vote, and then have all ranks agree again");
        }
        return unfinished.remove();
    }

    private synchronized void keepForNextCall(Round round) {
        if (closed) {
            abandon(round);
        } else {
            unfinished.add(round);
        }
    }

    /** To the other ranks, the communicator of an abandoned shrink is one that this rank has closed. */
    private void abandon(Round round) {
        if (round.vote.motion() == Motion.SHRINK) {
            rank.contexts().giveUp(round.vote.value());
        }
    }

    private Round castShrink(long context) {
        try {
            return cast(Motion.SHRINK, context);
        } catch (RuntimeException | Error e) {
            rank.contexts().giveUp(context);
            throw e;
        }
    }

    private Round cast(Motion motion, long value) {
        RankMap members = scope.members();
        // Whether admit may go ahead also depends on the ranks that are outside the communicator.
        RankMap concerned = motion == Motion.ADMIT
                ? members.with(IntStream.range(0, rank.size()).toArray())
                : members;
        BitSet lost = concerned.failed(rank.engine()).peerSet();
        Vote.Poll poll = new Vote.Poll(scope.id(), rounds.getAndIncrement());
        return new Round(new Vote(poll, FtClient.contextMapOf(scope), lost, motion, value));
    }

    private Decision finish(Round round, long timeoutNanos) {
        try {
            await(round, timeoutNanos);
        } catch (RuntimeException | Error e) {
            keepForNextCall(round);
            throw e;
        }
        return resultOf(round);
    }

    private void await(Round round, long timeoutNanos) {
        Recorder recorder = rank.recorder();
        String name = nameOf(round.vote.motion());
        if (recorder == null) {
            awaitVerdict(round, timeoutNanos);
        } else {
            recorder.run(new Activity(name, name, scope.name()), () -> awaitVerdict(round, timeoutNanos));
        }
    }

    private void awaitVerdict(Round round, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        Waiter waiter = new Waiter(rank, scope);
        if (waiter.awaitBriefly(round, Math.min(timeoutNanos, FIRST_REMINDER_NANOS), System.nanoTime())) {
            return;
        }
        round.remindOthers();
        if (!waiter.awaitBriefly(round, timeoutNanos, start)) {
            waiter.awaitRest(round, timeoutNanos, start, () -> nameOf(round.vote.motion()), () -> look(round));
        }
    }

    private @Nullable Failure look(Round round) {
        round.remindOthers();
        return rank.engine().failureOf(rank.rank());
    }

    private Decision resultOf(Round round) {
        Motion motion = round.vote.motion();
        Decision verdict = round.verdict.join();
        for (Decision.Ballot ballot : verdict.ballots()) {
            if (ballot.motion() != motion && ballot.motion() != Motion.SHRINK && motion != Motion.SHRINK) {
                throw new MpiException(new Waiter(rank, scope).subject(nameOf(motion)) + " failed: rank "
                        + ballot.rank() + " called " + nameOf(ballot.motion())
                        + " instead; make these calls in one order on all ranks");
            }
        }
        return verdict;
    }

    private static int and(Decision verdict) {
        int flags = -1;
        for (Decision.Ballot ballot : verdict.ballots()) {
            flags &= ballot.motion() == Motion.AGREE ? (int) ballot.value() : 0;
        }
        return flags;
    }

    private CommContext scopeOf(List<Decision.Ballot> ballots) {
        Map<Integer, Long> contexts = new HashMap<>();
        ballots.forEach(ballot -> contexts.put(ballot.rank(), ballot.value()));
        RankMap old = scope.members();
        old.peers().filter(peer -> !contexts.containsKey(peer)).forEach(rank.engine()::acknowledge);
        RankMap survivors = old.with(old.peers().filter(contexts::containsKey).toArray());
        return new CommContext(
                survivors,
                survivors
                        .peers()
                        .mapToLong(peer -> contexts.getOrDefault(peer, 0L))
                        .toArray());
    }

    private static String describe(long flags) {
        return flags == 0 ? "0 (false)" : flags == 1 ? "1 (true)" : "0x" + Integer.toHexString((int) flags);
    }

    private static String nameOf(Motion motion) {
        return motion.name().toLowerCase(Locale.ROOT);
    }
}
