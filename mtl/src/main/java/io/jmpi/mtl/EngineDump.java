package io.jmpi.mtl;

import io.jmpi.btl.Btl;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.mtl.unexpected.UnexpectedHeader;
import io.jmpi.ofi.mr.Registrar;
import java.util.ArrayList;
import java.util.List;

/** A look into an engine, for reports. Every method needs the engine's lock. */
public final class EngineDump {
    private final PeerTable peers;
    private final Matcher matcher;
    private final PeerFailureHandler departures;
    private final List<Btl> btls;

    /** Messages, or receives, that have no counterpart. */
    public record Unmatched(long context, int source, int tag) {}

    EngineDump(PeerTable peers, Matcher matcher, PeerFailureHandler departures, List<Btl> btls) {
        this.peers = peers;
        this.matcher = matcher;
        this.departures = departures;
        this.btls = btls;
    }

    /** The oldest of each sender's messages that no receive has taken. */
    public List<Unmatched> held(int mostPerSender) {
        List<Unmatched> found = new ArrayList<>();
        if (!departures.isStopped()) {
            matcher.forOldestHeld(
                    mostPerSender,
                    held -> found.add(new Unmatched(
                            UnexpectedHeader.context(held),
                            UnexpectedHeader.source(held),
                            UnexpectedHeader.tag(held))));
        }
        return found;
    }

    public List<Unmatched> posted() {
        return matcher.posted().stream()
                .map(receive -> new Unmatched(receive.context, receive.peer, receive.tag))
                .toList();
    }

    /** Whether a payload is moving to or from this rank, or frames wait for room in a channel. */
    public boolean hasTransferInFlight() {
        return peers.all().stream().anyMatch(Peer::isTransferring);
    }

    /** How many messages this rank has sent in all. */
    public long messagesSent() {
        TransferMethod[] paths = TransferMethod.values();
        long count = 0;
        for (Peer peer : peers.all()) {
            for (TransferMethod path : paths) {
                count += peer.traffic.messages(path);
            }
        }
        return count;
    }

    public PeerCounters trafficTo(int peer) {
        return peers.get(peer).traffic;
    }

    /** Those of the fabrics that carry messages. */
    public List<Registrar> registrars() {
        return btls.stream()
                .filter(OfiBtl.class::isInstance)
                .map(btl -> ((OfiBtl) btl).registrar())
                .toList();
    }
}
