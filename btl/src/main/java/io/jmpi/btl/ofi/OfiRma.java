package io.jmpi.btl.ofi;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.rma.RmaBtl;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.btl.rma.RmaRegistration;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Rma;
import io.jmpi.ofi.mr.Registration;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One-sided access over an endpoint of libfabric. Updates are atomic against each other and against whatever the target
 * does between its polls, but not against other processes' {@link CpuAtomics}.
 */
public final class OfiRma implements RmaBtl {
    final Endpoint endpoint;
    final Rma rma;
    final BufferPools pools;
    final BufferPool slots;
    final OpContextTable postings;
    final ProviderAtomics atomics;
    final Duration connectLimit;

    private final Arena arena = Arena.ofShared();
    private final List<OfiRmaPeer> peers = new ArrayList<>();
    private final ArrayDeque<OfiRmaPeer> busyPeers = new ArrayDeque<>();
    private final ArrayDeque<RmaFragment> spareChunks = new ArrayDeque<>();

    /** Providers do not guard their completion queue against more operations than it holds. */
    private int room;

    private int exposures;

    private boolean closed;

    /**
     * Takes over an endpoint that was opened for RMA.
     *
     * @param connectLimit how long a peer may take over the first operation
     */
    public OfiRma(Endpoint endpoint, Duration connectLimit) {
        this.endpoint = endpoint;
        this.rma = endpoint.rma();
        this.connectLimit = connectLimit;
        this.pools = new BufferPools(endpoint, arena);
        this.slots = pools.newPool(RmaFragment.SLOT_BYTES);
        this.postings = new OpContextTable(arena);
        this.atomics = new ProviderAtomics(rma);
        this.room = endpoint.sendQueueSize();
    }

    @Override
    public byte[] address() {
        return endpoint.name();
    }

    /** The address is inserted at once, because an EFA card refuses access by a peer that it has not been told of. */
    @Override
    public RmaPeer connect(byte[] card) {
        OfiRmaPeer peer = new OfiRmaPeer(this, endpoint.insert(card));
        peers.add(peer);
        return peer;
    }

    @Override
    public @Nullable RmaRegistration expose(BufferRange span, long offset, long length) {
        Registration registration = endpoint.registrar().expose(span, offset, length);
        if (registration == null) {
            return null;
        }
        boolean inHost = !span.location().isOnDevice();
        RemoteKey key = new RemoteKey(
                registration.key(), registration.remoteAddress(), span.address() + offset, length, inHost);
        exposures++;
        return new RmaRegistration() {
            private boolean open = true;

            @Override
            public byte[] descriptor() {
                return key.encode();
            }

            @Override
            public void close() {
                if (open) {
                    open = false;
                    exposures--;
                    registration.release();
                }
            }
        };
    }

    @Override
    public int poll() {
        int work = endpoint.poll(postings);
        for (int remaining = busyPeers.size(); remaining > 0; remaining--) {
            OfiRmaPeer peer = busyPeers.remove();
            peer.onAgenda = false;
            work += peer.resume(work == 0);
        }
        return work;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        // Each step can be repeated, should the heap be full. Those that cut the peers off come first.
        if (mayBeInUse()) {
            endpoint.closeUnfinished();
        } else {
            endpoint.close();
        }
        busyPeers.clear();
        peers.forEach(OfiRmaPeer::onClosed);
        if (arena.scope().isAlive()) {
            arena.close();
        }
        pools.close();
        closed = true;
    }

    /** While memory is exposed, a peer may be in the middle of an access. This allocates nothing. */
    private boolean mayBeInUse() {
        boolean inUse = exposures > 0;
        for (int i = 0; i < peers.size(); i++) {
            inUse |= peers.get(i).hasUnfinished();
        }
        return inUse;
    }

    /** Has {@link OfiRmaPeer#resume} called after the next poll. */
    void watch(OfiRmaPeer peer) {
        if (!peer.onAgenda) {
            peer.onAgenda = true;
            busyPeers.add(peer);
        }
    }

    boolean hasRoom() {
        return room > 0;
    }

    void changeRoom(int change) {
        room += change;
    }

    RmaFragment takeChunk() {
        return spareChunks.isEmpty() ? new RmaFragment(this) : spareChunks.pop();
    }

    void recycle(RmaFragment chunk) {
        spareChunks.push(chunk);
    }
}
