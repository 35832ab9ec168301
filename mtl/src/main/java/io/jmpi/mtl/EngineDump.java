package io.jmpi.mtl;

import io.jmpi.btl.Btl;
import io.jmpi.mtl.unexpected.UnexpectedHeader;
import java.util.ArrayList;
import java.util.List;

/** What an engine can tell of its state, for reports. Every method needs the engine's lock. */
public final class EngineDump {
    private final PeerTable peers;

    private final PeerFailureHandler failures;
    private final List<Btl> btls;
    private final Peer.Shared shared;

    /** Messages, or receives, that have no counterpart. */
    public record Unmatched(long context, int source, int tag) {}

    EngineDump(PeerTable peers, PeerFailureHandler failures, List<Btl> btls, Peer.Shared shared) {
        this.shared = shared;
        this.peers = peers;

        this.failures = failures;
        this.btls = btls;
    }

    /** The oldest of each sender's messages that no receive has taken. */
    public List<Unmatched> unexpected(int mostPerSender) {
        List<Unmatched> found = new ArrayList<>();
        if (!failures.isStopped()) {
            shared.matcher()
                    .forOldestUnexpected(
                            mostPerSender,
                            message -> found.add(new Unmatched(
                                    UnexpectedHeader.context(message),
                                    UnexpectedHeader.source(message),
                                    UnexpectedHeader.tag(message))));
        }
        return found;
    }

    public List<Unmatched> posted() {
        return shared.matcher().posted().stream()
                .map(receive -> new Unmatched(receive.context, receive.peer, receive.tag))
                .toList();
    }

    /** Whether a payload is moving, frames wait for room, a user's operator runs, or a call waits for a stream. */
    public boolean hasTransferInFlight() {
        return hasUnlockedWork()
                || !shared.gates().isEmpty()
                || !shared.deviceCopies().isIdle()
                || peers.all().stream().anyMatch(Peer::isTransferring);
    }

    /** Whether a thread is inside the work of {@link Engine#runUnlocked}. */
    public boolean hasUnlockedWork() {
        return !shared.unlockedWork().isEmpty();
    }

    /** How many messages this rank has sent in all. */
    public long messagesSent() {
        TransferMethod[] methods = TransferMethod.values();
        long count = 0;
        for (Peer peer : peers.all()) {
            for (TransferMethod method : methods) {
                count += peer.counters.messages(method);
            }
        }
        return count;
    }

    public PeerCounters countersOf(int peer) {
        return peers.get(peer).counters;
    }

    public List<Btl> transports() {
        return btls;
    }
}
