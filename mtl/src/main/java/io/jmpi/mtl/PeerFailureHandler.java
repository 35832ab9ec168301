package io.jmpi.mtl;

import io.jmpi.btl.Btl;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.progress.Progress;
import io.jmpi.mtl.progress.ProgressCallback;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of operations when a peer, or the engine itself, goes away. Used under the engine's lock. */
final class PeerFailureHandler {
    /** Enough to empty the largest ring, and a bound for when other peers keep the transports busy. */
    private static final int MAX_FINAL_POLLS = 4096;

    private final PeerTable peers;
    private final Matcher matcher;
    private final Progress progress;
    private final Peer.Shared shared;
    private final Map<Long, IntPredicate> sendersByContext = new HashMap<>();
    private final List<ProgressCallback> services = new ArrayList<>();
    private final List<Btl> openTransports;
    private final BitSet unacknowledged = new BitSet();
    private boolean ipcClosed;
    private boolean bouncesClosed;
    private volatile int losses;
    private volatile @Nullable Peer firstFailed;
    private volatile @Nullable String stopCause;

    PeerFailureHandler(PeerTable peers, Progress progress, Peer.Shared shared, List<Btl> btls) {
        this.openTransports = new ArrayList<>(btls);
        this.shared = shared;
        this.peers = peers;
        this.matcher = shared.matcher();
        this.progress = progress;
    }

    void attach(ProgressCallback service) {
        if (stopCause == null) {
            services.add(service);
            progress.setServices(services);
        } else {
            service.onStop(stopCause);
        }
    }

    void setSenders(long context, @Nullable IntPredicate senders) {
        sendersByContext.compute(context, (_, _) -> senders);
    }

    void depart(Peer peer, Peer.State how, String cause) {
        // What the peer sent before it went still counts.
        int polls = 0;
        while (peer.state() == Peer.State.PRESENT && polls < MAX_FINAL_POLLS && progress.poll() > 0) {
            polls++;
        }
        if (peer.state() != Peer.State.PRESENT) {
            return;
        }
        peer.depart(how, cause);
        if (how == Peer.State.FAILED) {
            if (firstFailed == null) {
                firstFailed = peer;
            }
            unacknowledged.set(peer.id);
            countLoss();
            for (Receive receive : matcher.withdrawAll(posted -> mayNeed(posted, peer))) {
                receive.fail(CompletionStatus.PEER_FAILED, peer.id, cause);
            }
        }
        List.copyOf(services).forEach(service -> service.onDeparture(peer.id, cause));
        progress.wakeSleepers();
    }

    /**
     * Keeps the first cause. If this throws for want of heap, no thread of this rank touches a buffer any more, and
     * another call goes on from where this one ended.
     */
    void stop(String cause) {
        String first = stopCause == null ? cause : stopCause;
        if (stopCause == null) {
            stopCause = first;
            countLoss();
        }
        for (int id = 0; id < peers.nextId(); id++) {
            peers.get(id).stop();
        }
        progress.stopPolling();
        // Before the operations end, so that neither a peer nor a provider touches a buffer afterwards. The last
        // transport is closed first, since it may ring a bell that lies in an earlier one's memory.
        for (int i = 0; i < openTransports.size(); i++) {
            while (!openTransports.get(i).tryCutOff()) {
                Thread.onSpinWait();
            }
        }
        for (int i = 0; i < services.size(); i++) {
            while (!services.get(i).tryCutOff()) {
                Thread.onSpinWait();
            }
        }
        while (!openTransports.isEmpty()) {
            close(openTransports.getLast());
            openTransports.removeLast();
        }
        if (!ipcClosed) {
            shared.ipc().close();
            ipcClosed = true;
        }
        for (Peer peer : peers.all()) {
            peer.takeOperations().forEach(this::failIfStopped);
        }
        matcher.withdrawAll(_ -> true).forEach(this::failIfStopped);
        matcher.close();
        if (!bouncesClosed) {
            bouncesClosed = true;
            shared.bounces().close();
        }
        while (!services.isEmpty()) {
            ProgressCallback service = services.getFirst();
            service.onStop(first);
            services.remove(service);
        }
    }

    private static void close(Btl transport) {
        try {
            transport.close();
        } catch (RuntimeException e) {
            System.getLogger("io.jmpi.mtl")
                    .log(
                            System.Logger.Level.WARNING,
                            "The transport " + transport.name() + " did not close cleanly",
                            e);
        }
    }

    /** Needs no lock. */
    boolean isHealthy() {
        return losses == 0;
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
        if (isStopped()) {
            return;
        }
        peer.revoke(context, cause);
        if (peer.isSelf) {
            matcher.revokeContext(context);
            for (Receive receive : matcher.withdrawAll(posted -> posted.context == context)) {
                receive.fail(CompletionStatus.REVOKED, receive.peer, cause);
            }
            progress.wakeSleepers();
        }
    }

    boolean isStopped() {
        return stopCause != null;
    }

    boolean failIfStopped(Operation operation) {
        if (stopCause != null) {
            operation.fail(CompletionStatus.STOPPED, operation.peer, stopCause);
        }
        return stopCause != null;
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
    Failure absenceOf(int id) {
        if (stopCause != null) {
            return new Failure(CompletionStatus.STOPPED, id, stopCause);
        }
        Peer peer = id == Engine.ANY_SOURCE ? firstFailed : peers.get(id);
        if (peer == null || peer.state() == Peer.State.PRESENT) {
            return null;
        }
        return new Failure(
                peer.state() == Peer.State.LEFT ? CompletionStatus.PEER_LEFT : CompletionStatus.PEER_FAILED,
                peer.id,
                peer.cause());
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // under the lock
    private void countLoss() {
        losses++;
    }

    private void failIfNeeded(Receive receive, Peer source) {
        if (source.state() == Peer.State.FAILED && mayNeed(receive, source)) {
            receive.fail(CompletionStatus.PEER_FAILED, source.id, source.cause());
        }
    }

    private boolean mayNeed(Receive receive, Peer source) {
        return receive.peer == Engine.ANY_SOURCE
                ? sendersByContext.getOrDefault(receive.context, _ -> true).test(source.id)
                : receive.peer == source.id;
    }
}
