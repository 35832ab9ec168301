package io.jmpi.mtl;

import io.jmpi.btl.Btl;
import io.jmpi.mtl.ofi.OfiBtl;
import io.jmpi.ofi.Registrar;
import java.util.ArrayList;
import java.util.List;

/** A look into an engine, for reports. Every method needs the engine's lock. */
public final class Inspection {
    private final PeerTable peers;
    private final Matcher matcher;
    private final Departures departures;
    private final List<Btl> btls;

    /** Messages, or receives, that have no counterpart. */
    public record Unmatched(long context, int source, int tag) {}

    Inspection(PeerTable peers, Matcher matcher, Departures departures, List<Btl> btls) {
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
                    held -> found.add(new Unmatched(Held.context(held), Held.source(held), Held.tag(held))));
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
        Path[] paths = Path.values();
        long count = 0;
        for (Peer peer : peers.all()) {
            for (Path path : paths) {
                count += peer.traffic.messages(path);
            }
        }
        return count;
    }

    public Traffic trafficTo(int peer) {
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
