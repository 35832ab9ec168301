package io.jmpi.btl.ofi;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.rma.RmaBtl;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.btl.rma.RmaRegistration;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Rma;
import io.jmpi.ofi.mr.Registration;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One-sided access over an endpoint of libfabric. Updates are atomic against each other and against whatever the target
 * does between its polls, but not against other processes' {@code CpuAtomics}.
 */
public final class OfiRma implements RmaBtl {
    final Endpoint endpoint;
    final Rma rma;
    final EndpointResources resources;
    final Duration connectLimit;
    final ArrayDeque<RmaFragment> freeFragments = new ArrayDeque<>();

    /** The fragments for which a device is copying to or from a staging buffer. */
    final ArrayDeque<RmaFragment> copyingFragments = new ArrayDeque<>();

    /** How many more fragments may be posted. Providers do not guard their completion queue against overflow. */
    int room;

    private final List<OfiRmaPeer> peers = new ArrayList<>();
    private final ArrayDeque<OfiRmaPeer> busyPeers = new ArrayDeque<>();
    private int exposures;

    /**
     * Takes over an endpoint that was opened for RMA.
     *
     * @param connectLimit how long a peer may take over the first operation
     */
    public OfiRma(Endpoint endpoint, Duration connectLimit) {
        this.endpoint = endpoint;
        this.rma = endpoint.rma();
        this.connectLimit = connectLimit;
        this.resources = new EndpointResources(endpoint);
        this.room = endpoint.limits().sends();
    }

    @Override
    public byte[] address() {
        return endpoint.name();
    }

    /** The address is inserted at once, because an EFA NIC refuses access by a peer that it has not been told of. */
    @Override
    public RmaPeer connect(byte[] address) {
        OfiRmaPeer peer = new OfiRmaPeer(this, endpoint.insert(address));
        peers.add(peer);
        return peer;
    }

    @Override
    public @Nullable RmaRegistration expose(BufferRange range, long offset, long length) {
        Registration registration = endpoint.registrar().expose(range, offset, length);
        if (registration == null) {
            return null;
        }
        boolean inHost = !range.location().isOnDevice();
        RemoteKey key = new RemoteKey(
                registration.key(), registration.remoteAddress(), range.address() + offset, length, inHost);
        exposures++;
        return new RmaRegistration() {
            private boolean open = true;

            @Override
            public byte[] descriptor() {
                return key.encode();
            }

            @Override
            public boolean tryClose() {
                if (open) {
                    open = false;
                    exposures--;
                    registration.release();
                }
                return true;
            }
        };
    }

    @Override
    public int poll() {
        int work = endpoint.poll(resources.contexts) + pollCopies();
        for (int remaining = busyPeers.size(); remaining > 0; remaining--) {
            OfiRmaPeer peer = busyPeers.remove();
            peer.watched = false;
            work += peer.resume(work == 0);
        }
        return work;
    }

    /** Only closing its endpoint makes a provider give memory back. That frees the buffers that devices copy. */
    @Override
    public boolean tryCutOff() {
        pollCopies();
        return copyingFragments.isEmpty() && resources.tryClose(mayBeInUse());
    }

    @Override
    public void close() {
        resources.close(mayBeInUse());
        busyPeers.clear();
        peers.forEach(OfiRmaPeer::onClosed);
    }

    private int pollCopies() {
        int ended = 0;
        for (int remaining = copyingFragments.size(); remaining > 0; remaining--) {
            RmaFragment fragment = copyingFragments.remove();
            if (fragment.pollCopy()) {
                ended++;
            } else {
                copyingFragments.add(fragment);
            }
        }
        return ended;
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
        if (!peer.watched) {
            peer.watched = true;
            busyPeers.add(peer);
        }
    }
}
