package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.progress.WaitResult;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Waiter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Ends a window at one rank without the other ranks closing it, and learns of other ranks that do so.
 *
 * <p>The rank that abandons the window tells all ranks. Each refuses its program's further accesses, and answers once
 * those under way to that rank have ended. The answers come from the ranks' progress threads if need be, so they do
 * not depend on what the programs do. After the last one, nothing touches the rank's memory.
 */
final class Abandonment {
    /** How long a provider is polled for what a rank sent just before it ended. */
    private static final long DRAIN_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** How long another rank gets to report the exception that has caused this rank's. */
    private static final long CAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final WindowCore window;
    private final Engine engine;
    private final RankMap members;

    /** The answers that must wait until this rank has unmapped the parts of a shared window. */
    private final List<Runnable> afterUnmapping = new ArrayList<>();

    private boolean unmapped;

    /** The first rank that is known to have abandoned the window. */
    private volatile int firstRank = RankMap.NONE;

    Abandonment(WindowCore window) {
        this.window = window;
        this.engine = window.engine;
        this.members = window.collectives.members;
    }

    boolean hasHappened() {
        return firstRank != RankMap.NONE;
    }

    /** Throws if a rank has abandoned the window. It may wait first, so the lock must not be held. */
    void check(String call) {
        if (!hasHappened()) {
            return;
        }
        MpiException abandoned = new MpiException(window.waiter.subject(call) + " cannot finish: rank " + firstRank
                + " has abandoned the window after an exception, which that rank reports");
        awaitCause(abandoned);
        Failure failure = members.failure(engine);
        if (failure != null) {
            throw window.waiter.explain(failure, call);
        }
        window.collectives.revocation.check();
        throw abandoned;
    }

    /**
     * Delays an exception that may be only a consequence of another rank's, until a rank has failed or the time is up.
     * The first exception to be reported ends the job, so the user should see the cause first.
     */
    void awaitCause(MpiException consequence) {
        boolean explainsItself = consequence.getClass() != MpiException.class;
        if (!explainsItself && !window.service.hasJustAbandoned() && !window.collectives.revocation.isRevoked()) {
            awaitFailure();
        }
    }

    /** The wait starts again whenever a rank abandons another window, since its exception is still propagating. */
    void awaitFailure() {
        WaitResult outcome;
        long heard;
        do {
            heard = window.service.abandonmentsHeard.get();
            outcome = engine.await(() -> members.failure(engine) != null, CAUSE_NANOS);
        } while (outcome == WaitResult.TIMED_OUT && heard != window.service.abandonmentsHeard.get());
        window.service.recordConsequence();
    }

    /** Takes this rank's memory back from the other ranks, and ends the window. An interrupt does not cut it short. */
    void abandon() {
        if (window.isShared()) {
            window.locked(this::abandonShared);
            return;
        }
        boolean quiet = false;
        try {
            CompletionCounter answers = new CompletionCounter(RankMap.NONE, window.targets.size());
            window.locked(() -> tellAll(answers));
            window.waiter.awaitUninterruptibly(answers, Waiter.FOREVER);
            quiet = awaitLastAccesses(members.peers().toArray());
        } finally {
            boolean known = quiet;
            window.locked(() -> window.dismantle(known));
        }
    }

    /**
     * Waits for the last accesses of ranks that have left or failed without answering. Returns whether no more can
     * come. Only a fabric delivers such late accesses, and it cannot be told to drop them.
     */
    boolean awaitLastAccesses(int[] ranks) {
        if (window.service.transports.hasFabric()
                && window.stopCause() == null
                && Arrays.stream(ranks).anyMatch(rank -> engine.failureOf(rank) != null)) {
            window.waiter.awaitUninterruptibly(() -> false, DRAIN_NANOS);
        }
        return window.readLocked(() -> canAccessNoMore(ranks));
    }

    /** Acts on a rank's message that it abandons the window. Needs the lock. */
    void onAbandon(int sender, Runnable answer) {
        if (!hasHappened()) {
            firstRank = sender;
        }
        if (window.isShared() && !unmapped) {
            afterUnmapping.add(answer);
        } else if (members.rankOf(sender) < window.targets.size()) {
            window.targetOf(sender).afterAccesses(_ -> true, answer);
        } else {
            answer.run();
        }
    }

    /** Needs the lock. */
    void onUnmapped() {
        unmapped = true;
        afterUnmapping.forEach(Runnable::run);
        afterUnmapping.clear();
    }

    /** Loads and stores cannot be refused, so jmpi frees its memory only once all ranks have unmapped it. */
    private void abandonShared() {
        List<LocalRegion> regions = window.regions.removeAll();
        tellAll(new CompletionCounter(RankMap.NONE, window.targets.size(), _ -> {
            boolean quiet = canAccessNoMore(members.peers().toArray());
            regions.forEach(region -> window.service.retire(region, quiet));
        }));
        window.dismantle(true);
    }

    private void tellAll(CompletionCounter answers) {
        window.targets.forEach(target -> window.service.amOrigin.ask(target, AmHeader.Type.ABANDON, answers));
    }

    /** A rank that counts as failed may only be frozen, and could go on with an access if it woke. */
    private boolean canAccessNoMore(int[] ranks) {
        for (int rank : ranks) {
            Failure departure = engine.failureOf(rank);
            if (departure != null
                    && departure.status() == CompletionStatus.PEER_FAILED
                    && !window.service.transports.hasEnded(rank)) {
                return false;
            }
        }
        return true;
    }
}
