package io.jmpi.mtl;

import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * The orderly end of an engine. It waits for its peers' engines, which always answer, but never for their programs:
 * a rank may be closing because an exception is on its way out, and that must not wait for the others to finish.
 */
final class Drain {
    static final String CLOSED = "this Mpi was closed";

    /** How long sends that nobody awaited get to find their receives. */
    private static final long OFFER_GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** How long a peer may be paused before this rank gives up on it. */
    private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** Until a failure is acknowledged, the survivors' last messages get only this long. */
    private static final long AFTER_FAILURE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final Engine engine;
    private final EngineLock lock;
    private final PeerTable peers;
    private final Matcher matcher;
    private final Departures departures;
    private boolean interrupted;
    private boolean recalledAny;

    Drain(Engine engine, EngineLock lock, PeerTable peers, Matcher matcher, Departures departures) {
        this.engine = engine;
        this.lock = lock;
        this.peers = peers;
        this.matcher = matcher;
        this.departures = departures;
    }

    /** Returns whether every message that was sent has arrived. */
    boolean run() {
        locked(this::withdrawReceives);
        if (!awaitWhileHealthy(Peer::isQuiet, OFFER_GRACE_NANOS)) {
            awaitWhileHealthy(peer -> !peer.outlet.isBacklogged(), LINGER_NANOS);
            locked(this::recallOffers);
            // An offer that a matched probe has claimed gets no answer.
            awaitWhileHealthy(Peer::isQuiet, OFFER_GRACE_NANOS);
            locked(() -> peers.all().forEach(peer -> peer.offers().forEach(Send::disown)));
            awaitWhileHealthy(Peer::isQuiet, LINGER_NANOS);
        }
        locked(() -> peers.all().forEach(Peer::fence));
        boolean delivered = awaitWhileHealthy(Peer::isQuiet, LINGER_NANOS)
                || await(() -> allPeers(Peer::isQuiet), AFTER_FAILURE_NANOS);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return delivered && !recalledAny;
    }

    private void withdrawReceives() {
        for (Receive receive : matcher.withdrawAll(_ -> true)) {
            receive.fail(Outcome.STOPPED, receive.peer, CLOSED);
        }
    }

    private void recallOffers() {
        for (Peer peer : peers.all()) {
            for (Send send : peer.offers()) {
                if (send.stage == Send.Stage.OFFERED) {
                    recalledAny = true;
                    send.recalledByClose = true;
                    peer.recall(send);
                }
            }
        }
    }

    private boolean awaitWhileHealthy(Predicate<Peer> condition, long nanos) {
        return await(() -> !departures.isRecovered() || allPeers(condition), nanos)
                && await(departures::isRecovered, 0);
    }

    /** Closing is how an interrupted program cleans up, so an interrupt must not cut it short. */
    private boolean await(Awaitable awaited, long nanos) {
        Wait wait;
        while ((wait = engine.await(awaited, nanos)) == Wait.INTERRUPTED) {
            interrupted |= Thread.interrupted();
        }
        return wait == Wait.DONE;
    }

    private boolean allPeers(Predicate<Peer> condition) {
        return peers.all().stream().allMatch(condition);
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
