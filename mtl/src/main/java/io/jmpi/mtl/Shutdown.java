package io.jmpi.mtl;

import io.jmpi.btl.Btl;
import io.jmpi.mtl.progress.Progress;
import io.jmpi.mtl.progress.ProgressCallback;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stops an engine, under its lock and without ever waiting. First all traffic is frozen. Then peers, devices and
 * operators must get out of the program's memory, which may take many attempts. Only after that do the operations end,
 * and only then does the engine report that it has stopped.
 */
final class Shutdown {
    private final PeerTable peers;
    private final Peer.Shared shared;
    private final Progress progress;

    private final PeerFailureHandler failures;
    private final List<Btl> openTransports;
    private @Nullable String cause;

    Shutdown(PeerTable peers, Peer.Shared shared, Progress progress, PeerFailureHandler failures, List<Btl> btls) {

        this.peers = peers;
        this.shared = shared;
        this.progress = progress;

        this.failures = failures;
        this.openTransports = new ArrayList<>(btls);
    }

    /**
     * Returns whether the engine has stopped, and keeps the first cause. If this throws for want of heap, another call
     * goes on from where this one ended.
     */
    boolean tryStop(String why) {
        String first = cause == null ? why : cause;
        cause = first;
        for (int id = 0; id < peers.nextId(); id++) {
            peers.get(id).freeze();
        }
        progress.stopPolling();
        if (!tryCutOff()) {
            return false;
        }
        failures.onStopped(first);
        // The last transport is closed first, since it may ring a doorbell that lies in an earlier one's memory.
        while (!openTransports.isEmpty()) {
            close(openTransports.getLast());
            openTransports.removeLast();
        }
        for (Peer peer : peers.all()) {
            peer.takeOperations().forEach(failures::failIfStopped);
        }
        shared.matcher().withdrawAll(_ -> true).forEach(failures::failIfStopped);
        shared.gates().clear(failures::failIfStopped);
        shared.matcher().close();

        List<ProgressCallback> callbacks = progress.callbacks();
        while (!callbacks.isEmpty()) {
            ProgressCallback callback = callbacks.getFirst();
            callback.onStop(first);
            callbacks.remove(callback);
        }
        return true;
    }

    /** Has the engine count as stopped, although an error has damaged it too much for {@link #tryStop} to finish. */
    void giveUp(String why) {
        failures.onStopped(cause == null ? why : cause);
    }

    /** Its loops use indexes, so that it allocates nothing. */
    private boolean tryCutOff() {
        boolean done = shared.unlockedWork().tryCutOff();
        // A device may be copying to a transport's staging buffer.
        shared.deviceCopies().resume();
        if (!shared.deviceCopies().isIdle()) {
            return false;
        }
        for (int i = 0; i < openTransports.size(); i++) {
            done &= openTransports.get(i).tryCutOff();
        }
        for (int i = 0; i < progress.callbacks().size(); i++) {
            done &= progress.callbacks().get(i).tryCutOff();
        }

        List<RendezvousProtocol.Factory> protocols = shared.config().protocols();
        for (int i = 0; i < protocols.size() && done; i++) {
            done = protocols.get(i).tryClose();
        }
        return done;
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
}
