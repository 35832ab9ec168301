package io.jmpi.mtl;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.mtl.progress.EngineLock;
import io.jmpi.mtl.progress.WaitResult;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The orderly end of an engine. It waits for its peers' engines, which always answer, but never for their programs.
 */
public final class Quiesce {
    private static final String CLOSED = "this Mpi was closed";

    /** How long a receiver gets to answer a CANCEL. */
    private static final long CANCEL_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** How long a peer may be paused before this rank gives up on it. */
    private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** Until a failure is acknowledged, the survivors' last messages get only this long. */
    private static final long AFTER_FAILURE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** Enough to empty every ring, and a bound for a peer that goes on sending. */
    private static final int MAX_FINAL_POLLS = 1024;

    private final Engine engine;
    private final EngineLock lock;
    private final PeerTable peers;
    private final Matcher matcher;
    private final PeerFailureHandler failures;
    private boolean interrupted;
    private boolean lostAny;

    /** What became of the messages that the rank has sent. */
    public enum Result {
        DELIVERED,
        UNDELIVERED,
        /** A failure that the program has not recovered from has cut the wait short. */
        AFTER_FAILURE
    }

    Quiesce(Engine engine, EngineLock lock, PeerTable peers, Matcher matcher, PeerFailureHandler failures) {
        this.engine = engine;
        this.lock = lock;
        this.peers = peers;
        this.matcher = matcher;
        this.failures = failures;
    }

    /** The first step: fails the posted receives, and discards every message from now on. Sends go on. */
    public void stopReceiving() {
        locked(() -> {
            for (Receive receive : matcher.withdrawAll(_ -> true)) {
                receive.fail(CompletionStatus.STOPPED, receive.peer, CLOSED);
            }
            matcher.closeAllContexts();
        });
        engine.wake();
    }

    /** Any send whose receiver may still come for it. Null if there is none, or while a failure is unacknowledged. */
    public @Nullable Send pendingSend() {
        try (var _ = lock.hold()) {
            for (int id = 0; id < peers.nextId() && failures.isRecovered(); id++) {
                Send pending = peers.get(id).pendingSend();
                if (pending != null) {
                    return pending;
                }
            }
            return null;
        }
    }

    /**
     * The last step: withdraws the sends that are unmatched, and waits until all else has been delivered. It waits only
     * for a moment if a peer has failed.
     */
    public Result finish() {
        // A message that has arrived is discarded before the flush, which returns its credit and so confirms it.
        for (int polls = 0; polls < MAX_FINAL_POLLS; polls++) {
            if (engine.poll() == 0) {
                break;
            }
        }
        awaitWhileHealthy(peer -> !peer.sendQueue.isBacklogged(), LINGER_NANOS);
        locked(this::cancelUnmatched);
        // An RTS that a matched probe has claimed gets no answer.
        awaitWhileHealthy(Peer::isQuiet, CANCEL_NANOS);
        locked(() -> peers.all().forEach(peer -> peer.rndv.sends.snapshot().forEach(Send::detach)));
        awaitWhileHealthy(Peer::isQuiet, LINGER_NANOS);
        locked(() -> peers.all().forEach(Peer::flush));
        boolean delivered = awaitWhileHealthy(Peer::isQuiet, LINGER_NANOS)
                || await(() -> allPeers(Peer::isQuiet), AFTER_FAILURE_NANOS);
        locked(() -> lostAny |= peers.all().stream().anyMatch(Peer::hasMissedMessages));
        boolean recovered = await(failures::isRecovered, 0);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return !recovered ? Result.AFTER_FAILURE : delivered && !lostAny ? Result.DELIVERED : Result.UNDELIVERED;
    }

    private void cancelUnmatched() {
        for (Peer peer : peers.all()) {
            for (Send send : peer.rndv.sends.snapshot()) {
                if (!send.isDone() && send.stage != Send.Stage.MATCHED && send.stage != Send.Stage.CANCELLING) {
                    lostAny = true;
                    send.cancelAs(CompletionStatus.STOPPED, CLOSED);
                    peer.rndv.cancel(send);
                }
            }
        }
    }

    private boolean awaitWhileHealthy(Predicate<Peer> condition, long nanos) {
        return await(() -> !failures.isRecovered() || allPeers(condition), nanos) && await(failures::isRecovered, 0);
    }

    /** Closing is how an interrupted program cleans up, so an interrupt must not cut it short. */
    private boolean await(Awaitable awaited, long nanos) {
        WaitResult wait;
        while ((wait = engine.await(awaited, nanos)) == WaitResult.INTERRUPTED) {
            interrupted |= Thread.interrupted();
        }
        return wait == WaitResult.DONE;
    }

    private boolean allPeers(Predicate<Peer> condition) {
        return peers.all().stream().allMatch(condition);
    }

    /** Skips the step if another thread is stopping the engine. */
    private void locked(Runnable step) {
        try (var _ = lock.hold()) {
            if (!failures.isStopping()) {
                step.run();
            }
        }
    }
}
