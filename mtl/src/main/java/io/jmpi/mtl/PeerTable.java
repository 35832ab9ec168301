package io.jmpi.mtl;

import java.util.Arrays;
import java.util.List;

/** Every rank that this one has been introduced to. Ids count up from 0 and are never reused. */
final class PeerTable {
    private int size;
    private Peer[] byId = {};

    int nextId() {
        return size;
    }

    void add(Peer peer) {
        if (peer.id == byId.length) {
            byId = Arrays.copyOf(byId, 2 * peer.id + 1);
        }
        byId[peer.id] = peer;
        size++;
    }

    Peer get(int id) {
        return byId[id];
    }

    List<Peer> all() {
        return Arrays.asList(byId).subList(0, size);
    }
}
