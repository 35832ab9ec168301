package io.jmpi.mtl;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The orderly end of an engine. It waits for its peers' engines, which always answer, but never for their programs:
 * a rank may be closing because an exception is on its way out, and that must not wait for the others to finish.
 */
final class Drain {
    /** How long sends that nobody awaited get to find their receives. */
    private static final long OFFER_GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** How long a peer may be paused before this rank gives up on it. */
    private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final Engine engine;
    private final ReentrantLock lock;
    private final PeerTable peers;
    private final Matcher matcher;

    Drain(Engine engine, ReentrantLock lock, PeerTable peers, Matcher matcher) {
        this.engine = engine;
        this.lock = lock;
        this.peers = peers;
        this.matcher = matcher;
    }

    boolean run() {
        // Closing is how an interrupted program cleans up, so it must not be cut short by that interrupt.
        boolean interrupted = Thread.interrupted();
        try {
            locked(this::withdrawReceives);
            boolean allMatched = awaitQuiet(OFFER_GRACE_NANOS);
            if (!allMatched) {
                allMatched = recallOffersUntilQuiet();
            }
            locked(() -> peers.all().forEach(Peer::fence));
            return awaitQuiet(LINGER_NANOS) && allMatched;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void withdrawReceives() {
        for (Receive receive : matcher.withdrawAll(_ -> true)) {
            receive.fail(Outcome.STOPPED, receive.peer, "this Mpi was closed");
        }
    }

    /** Returns false if that cost any message. */
    private boolean recallOffersUntilQuiet() {
        boolean[] recalledAny = {false};
        engine.await(this::hasNoBacklog, LINGER_NANOS);
        locked(() -> {
            for (Peer peer : peers.all()) {
                for (Send send : peer.offers()) {
                    recalledAny[0] |= send.stage == Send.Stage.OFFERED;
                    engine.cancel(send);
                }
            }
        });
        return awaitQuiet(LINGER_NANOS) && !recalledAny[0];
    }

    private boolean awaitQuiet(long nanos) {
        return engine.await(() -> isHopeless() || peers.all().stream().allMatch(Peer::isQuiet), nanos) == Wait.DONE;
    }

    private boolean hasNoBacklog() {
        return isHopeless() || peers.all().stream().noneMatch(peer -> peer.outlet.isBacklogged());
    }

    private boolean isHopeless() {
        return !engine.isHealthy();
    }

    private void locked(Runnable step) {
        lock.lock();
        try {
            step.run();
        } finally {
            lock.unlock();
        }
    }
}
