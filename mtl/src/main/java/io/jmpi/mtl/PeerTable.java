package io.jmpi.mtl;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Every rank that this one has been introduced to. Ids count up from 0 and are never reused. */
final class PeerTable {
    private final Map<PeerKey, Peer> byKey = new HashMap<>();
    private Peer[] byId = {};

    int nextId() {
        return byKey.size();
    }

    boolean contains(PeerKey key) {
        return byKey.containsKey(key);
    }

    void add(PeerKey key, Peer peer) {
        if (peer.id == byId.length) {
            byId = Arrays.copyOf(byId, 2 * peer.id + 1);
        }
        byId[peer.id] = peer;
        byKey.put(key, peer);
    }

    Peer get(int id) {
        return byId[id];
    }

    List<Peer> all() {
        return Arrays.asList(byId).subList(0, byKey.size());
    }
}
