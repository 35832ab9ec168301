package io.jmpi.mtl;

import org.jspecify.annotations.Nullable;

/** Decides what becomes of operations when a peer, or the engine itself, goes away. Used under the engine's lock. */
final class Departures {
    /** Enough to empty the largest ring, and a bound for when other peers keep the transports busy. */
    private static final int MAX_FINAL_POLLS = 4096;

    private final PeerTable peers;
    private final Matcher matcher;
    private final Progress progress;
    private final Peer.Shared shared;
    private volatile @Nullable Peer firstFailed;
    private volatile @Nullable String stopCause;

    Departures(PeerTable peers, Progress progress, Peer.Shared shared) {
        this.shared = shared;
        this.peers = peers;
        this.matcher = shared.matcher();
        this.progress = progress;
    }

    void attach(Service service) {
        if (stopCause == null) {
            progress.setService(service);
        } else {
            service.onStop(stopCause);
        }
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
            for (Receive receive : matcher.withdrawAll(r -> r.peer == peer.id || r.peer == Engine.ANY_SOURCE)) {
                receive.fail(Outcome.PEER_FAILED, peer.id, cause);
            }
        }
        Service service = progress.service();
        if (service != null) {
            service.onDeparture(peer.id, cause);
        }
        progress.wakeSleepers();
    }

    void stop(String cause) {
        if (stopCause != null) {
            return;
        }
        stopCause = cause;
        // First, so that neither a peer nor a provider touches a buffer after its operation has ended.
        progress.closeTransports();
        shared.ipc().close();
        for (Peer peer : peers.all()) {
            peer.stop().forEach(this::failIfStopped);
        }
        matcher.withdrawAll(_ -> true).forEach(this::failIfStopped);
        matcher.close();
        shared.bounces().close();
        Service service = progress.service();
        if (service != null) {
            progress.setService(null);
            service.onStop(cause);
        }
    }

    /** Needs no lock. */
    boolean isHealthy() {
        return firstFailed == null && stopCause == null;
    }

    boolean isStopped() {
        return stopCause != null;
    }

    boolean failIfStopped(Operation operation) {
        if (stopCause != null) {
            operation.fail(Outcome.STOPPED, operation.peer, stopCause);
        }
        return stopCause != null;
    }

    boolean failIfSourceFailed(Receive receive) {
        if (firstFailed == null) {
            return false;
        }
        Peer source = receive.peer == Engine.ANY_SOURCE ? firstFailed : peers.get(receive.peer);
        if (source.state() == Peer.State.FAILED) {
            receive.fail(Outcome.PEER_FAILED, source.id, source.cause());
        }
        return receive.isDone();
    }

    @Nullable
    Absence absenceOf(int id) {
        if (stopCause != null) {
            return new Absence(Absence.Kind.STOPPED, id, stopCause);
        }
        Peer peer = id == Engine.ANY_SOURCE ? firstFailed : peers.get(id);
        if (peer == null || peer.state() == Peer.State.PRESENT) {
            return null;
        }
        return new Absence(
                peer.state() == Peer.State.LEFT ? Absence.Kind.LEFT : Absence.Kind.FAILED, peer.id, peer.cause());
    }
}
