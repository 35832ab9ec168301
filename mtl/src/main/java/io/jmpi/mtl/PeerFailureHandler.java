package io.jmpi.mtl;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.progress.Progress;
import io.jmpi.sys.NonBlocking;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Records which peers are gone and whether the engine has stopped, and fails the receives that this leaves without
 * hope. It is used under the engine's lock.
 */
final class PeerFailureHandler {
    /** Enough to empty the largest ring, and a bound for when other peers keep the transports busy. */
    private static final int MAX_FINAL_POLLS = 4096;

    private static final long RETRY_NANOS = 100_000;

    private final PeerTable peers;
    private final Matcher matcher;
    private final PendingGates gates;
    private final Progress progress;
    private final Map<Long, IntPredicate> sendersByContext = new HashMap<>();
    private final BitSet unacknowledged = new BitSet();
    private volatile int losses;
    private @Nullable Peer firstFailed;
    private volatile @Nullable String stopCause;

    PeerFailureHandler(PeerTable peers, Matcher matcher, PendingGates gates, Progress progress) {
        this.peers = peers;
        this.matcher = matcher;
        this.gates = gates;
        this.progress = progress;
    }

    void setSenders(long context, @Nullable IntPredicate senders) {
        sendersByContext.compute(context, (_, _) -> senders);
    }

    /** As {@link Engine#tryRemovePeer}. */
    boolean tryRemove(Failure why) {
        Peer peer = peers.get(why.peer());
        // What the peer sent before it went still counts.
        int polls = 0;
        while (peer.failure() == null && progress.poll() > 0 && peer.isConnected() && polls < MAX_FINAL_POLLS) {
            polls++;
        }
        if (peer.failure() != null || isStopping()) {
            return true;
        }
        Failure failure = peer.tryDisconnect(why);
        if (failure == null) {
            return false;
        }
        if (failure.status() == CompletionStatus.PEER_FAILED) {
            firstFailed = firstFailed == null ? peer : firstFailed;
            unacknowledged.set(peer.id);
            countLoss();
            for (Receive receive : matcher.withdrawAll(posted -> mayNeed(posted, peer))) {
                failIfNeeded(receive, peer);
            }
        }
        List.copyOf(progress.callbacks()).forEach(callback -> callback.onDeparture(peer.id, failure.cause()));
        progress.alertWaiters();
        return true;
    }

    /** An interrupt must neither end a wait for peers to get out of this rank's memory, nor turn it into a spin. */
    static void pauseForPeer() {
        assert NonBlocking.mayBlock("waiting for a peer");
        boolean interrupted = Thread.interrupted();
        LockSupport.parkNanos(RETRY_NANOS);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Keeps the first cause, and allocates nothing. */
    void onStopped(String cause) {
        if (stopCause == null) {
            stopCause = cause;
            countLoss();
        }
    }

    /** Needs no lock. */
    int losses() {
        return losses;
    }

    void acknowledge(int peer) {
        unacknowledged.clear(peer);
    }

    /** Whether the engine runs, and the program has recovered from every failure. */
    boolean isRecovered() {
        return unacknowledged.isEmpty() && stopCause == null;
    }

    void revoke(Peer peer, long context, String cause) {
        if (isStopping()) {
            return;
        }
        peer.revoke(context, cause);
        if (peer.isSelf) {
            matcher.revokeContext(context);
            for (Receive receive : matcher.withdrawAll(posted -> posted.context == context)) {
                receive.fail(CompletionStatus.REVOKED, receive.peer, cause);
            }
            for (Receive matched : gates.receivesIn(context)) {
                peers.get(matched.peer).held.revoke(matched, cause);
            }
            progress.wakeSleepers();
        }
    }

    /** Whether the engine has begun to stop. From then on only the {@link Shutdown} may end its rendezvous. */
    boolean isStopping() {
        return !progress.isPolling() || isStopped();
    }

    boolean isStopped() {
        return stopCause != null;
    }

    boolean failIfStopped(Operation operation) {
        String cause = stopCause;
        if (cause != null) {
            operation.fail(CompletionStatus.STOPPED, operation.peer, cause);
        }
        return cause != null;
    }

    boolean failIfSourceFailed(Receive receive) {
        if (firstFailed == null) {
            return false;
        }
        // The first to fail is the likeliest cause of the others' failures.
        failIfNeeded(receive, receive.peer == Engine.ANY_SOURCE ? firstFailed : peers.get(receive.peer));
        if (receive.peer == Engine.ANY_SOURCE) {
            peers.all().forEach(source -> failIfNeeded(receive, source));
        }
        return receive.isDone();
    }

    @Nullable
    Failure failureOf(int id) {
        if (stopCause != null) {
            return new Failure(CompletionStatus.STOPPED, id, stopCause);
        }
        Peer peer = id == Engine.ANY_SOURCE ? firstFailed : peers.get(id);
        return peer == null ? null : peer.failure();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // under the lock
    private void countLoss() {
        losses++;
    }

    private void failIfNeeded(Receive receive, Peer source) {
        Failure failure = source.failure();
        if (failure != null && failure.status() == CompletionStatus.PEER_FAILED && mayNeed(receive, source)) {
            receive.fail(CompletionStatus.PEER_FAILED, source.id, failure.cause());
        }
    }

    private boolean mayNeed(Receive receive, Peer source) {
        return receive.peer == Engine.ANY_SOURCE
                ? sendersByContext.getOrDefault(receive.context, _ -> true).test(source.id)
                : receive.peer == source.id;
    }
}
