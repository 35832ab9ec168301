package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.Membership;
import io.jmpi.runtime.bootstrap.Verdict;
import io.jmpi.runtime.bootstrap.Vote;
import io.jmpi.runtime.bootstrap.Vote.Motion;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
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

    public Recovery(Rank rank, Scope scope, Revocation revocation) {
        this.rank = rank;
        this.scope = scope;
        this.revocation = revocation;
    }

    public void revoke() {
        rank.council().revoke(scope, revocation);
    }

    /** Returns the bitwise and of the survivors' flags. */
    public int agree(int flags, long timeoutNanos) {
        int result = flags;
        for (Verdict.Ballot ballot : vote(Motion.AGREE, flags, timeoutNanos).ballots()) {
            result &= ballot.motion() == Motion.AGREE ? (int) ballot.value() : 0;
        }
        return result;
    }

    /** Returns a scope of the survivors, in their order. */
    public Scope shrink(long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        long context = rank.contexts().reserve();
        try {
            List<Verdict.Ballot> ballots;
            do {
                ballots = vote(Motion.SHRINK, context, Waiter.remaining(timeoutNanos, start))
                        .ballots();
            } while (!ballots.stream().allMatch(ballot -> ballot.motion() == Motion.SHRINK));
            return scopeOf(ballots);
        } catch (RuntimeException | Error e) {
            rank.contexts().giveUp(context);
            throw e;
        }
    }

    /** Starts to join a job of the survivors and their replacements, or returns null if no worker waits. */
    public @Nullable Membership admit() {
        Verdict verdict = vote(Motion.ADMIT, 0, Waiter.FOREVER);
        Verdict.Successor successor = verdict.successor();
        List<Integer> survivors =
                verdict.ballots().stream().map(Verdict.Ballot::rank).toList();
        return successor == null ? null : rank.follow(successor, survivors.indexOf(rank.rank()));
    }

    private Verdict vote(Motion motion, long value, long timeoutNanos) {
        Members members = scope.members();
        BitSet lost = members.failed(rank.engine()).peerSet();
        Vote.Poll poll = new Vote.Poll(scope.id(), rounds.getAndIncrement());
        Waiter waiter = new Waiter(rank);
        Verdict verdict = rank.council()
                .poll(new Vote(poll, members.peerSet(), lost, motion, value), waiter, nameOf(motion), timeoutNanos);
        for (Verdict.Ballot ballot : verdict.ballots()) {
            if (ballot.motion() != motion && ballot.motion() != Motion.SHRINK && motion != Motion.SHRINK) {
                throw new MpiException(waiter.subject(nameOf(motion)) + " failed: rank " + ballot.rank() + " called "
                        + nameOf(ballot.motion()) + " instead; make these calls in one order on all ranks");
            }
        }
        return verdict;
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
