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
 * One-sided access over endpoints of libfabric. Long puts and gets are striped over the NICs.
 * Updates are atomic against each other and against whatever the target
 * does between its polls, but not against other processes' {@code CpuAtomics}.
 */
public final class OfiRma implements RmaBtl, Rails.User {
    /** The key of a dynamic window's memory must fit an active message. */
    private static final int MAX_REGIONS = 32;

    final Endpoint endpoint;
    final Rma rma;
    final Rails rails;
    final Duration connectLimit;
    final ArrayDeque<RmaFragment> freeFragments = new ArrayDeque<>();

    /** The fragments for which a device is copying to or from a staging buffer. */
    final ArrayDeque<RmaFragment> copyingFragments = new ArrayDeque<>();

    /** How many more fragments may be posted. Providers do not guard their completion queue against overflow. */
    int room;

    private final List<OfiRmaPeer> peers = new ArrayList<>();
    private final ArrayDeque<OfiRmaPeer> busyPeers = new ArrayDeque<>();

    /** Whether the rails are those of the messages, whose transport polls them. */
    private final boolean shared;

    private int exposures;

    /**
     * Takes over endpoints that were opened for RMA.
     *
     * @param connectLimit how long a peer may take over the first operation
     */
    public OfiRma(List<Endpoint> endpoints, Duration connectLimit) {
        this(new Rails(endpoints), connectLimit, false);
    }

    OfiRma(Rails rails, Duration connectLimit, boolean shared) {
        this.rails = rails;
        this.shared = shared;
        this.endpoint = rails.first();
        this.rma = endpoint.rma();
        this.connectLimit = connectLimit;
        this.room = endpoint.limits().sends();
        rails.add(this);
    }

    @Override
    public byte[] address() {
        return rails.address();
    }

    /** The address is inserted at once, because an EFA NIC refuses access by a peer that it has not been told of. */
    @Override
    public RmaPeer connect(byte[] address) {
        Route route = rails.routeTo(address);
        for (int lane = 0; lane < route.laneCount() && !route.isEvicted(); lane++) {
            var _ = route.lane(lane).address();
        }
        OfiRmaPeer peer = new OfiRmaPeer(this, route);
        peers.add(peer);
        return peer;
    }

    @Override
    public @Nullable RmaRegistration expose(BufferRange range, long offset, long length) {
        // Memory that is too short to be striped is reached through the first NIC alone.
        int nics = length < 2 * Route.MIN_STRIPE_BYTES ? 1 : Math.min(rails.all.length, MAX_REGIONS);
        List<Registration> registrations = new ArrayList<>();
        for (int nic = 0; nic < nics; nic++) {
            Registration registration = rails.all[nic].registrar().expose(range, offset, length);
            if (registration == null) {
                registrations.forEach(Registration::release);
                return null;
            }
            registrations.add(registration);
        }
        List<RemoteKey.Region> regions = registrations.stream()
                .map(registration -> new RemoteKey.Region(registration.key(), registration.remoteAddress()))
                .toList();
        RemoteKey key = new RemoteKey(
                regions, range.address() + offset, length, !range.location().isOnDevice());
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
                    registrations.forEach(Registration::release);
                }
                return true;
            }
        };
    }

    @Override
    public int poll() {
        int work = (shared ? 0 : rails.poll()) + pollCopies();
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
        return rails.tryClose();
    }

    @Override
    public boolean tryEndCopies() {
        pollCopies();
        return copyingFragments.isEmpty();
    }

    @Override
    public boolean isBusy() {
        return exposures > 0 || room < endpoint.limits().sends() || !busyPeers.isEmpty();
    }

    @Override
    public void close() {
        rails.close();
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

    /** While memory is exposed, a peer may be in the middle of an access. */
    @Override
    public boolean hasUnfinished() {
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
