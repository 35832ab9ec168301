package io.jmpi.btl.ofi;

import io.jmpi.sys.FieldReader;
import io.jmpi.sys.SystemException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The lanes to one peer, and how a payload is striped over them. Lane {@code i} joins NIC {@code i} of each rank. If
 * the ranks have different numbers of NICs, and any can reach any other, the rank with fewer uses its own again, each
 * equally often: one that served more lanes than the others would hold up every payload.
 */
public final class Route {
    /** A lane's index travels in this many bits. */
    public static final int LANE_BITS = 8;

    /** A shorter stripe would gain less from another NIC than it costs to post. */
    static final long MIN_STRIPE_BYTES = 128 << 10;

    private static final int PAGE = 4096;

    final boolean peerHasRdmaRead;

    /** Runs once if the peer is evicted. */
    Runnable onEvicted = () -> {};

    /** Whether a NIC is reading from the peer's windows into the program's memory. Eviction would not stop it. */
    BooleanSupplier hasGetsInNic = () -> false;

    /** Those that have been used. Most pairs of ranks never need more than the first. */
    final List<Lane> opened = new ArrayList<>(1);

    private final Rails rails;
    private final List<byte[]> peersNames;
    private final @Nullable Lane[] lanes;
    private int nextLane;
    private boolean evicted;

    Route(Rails rails, List<byte[]> peersNames, boolean peerHasRdmaRead) {
        this.rails = rails;
        this.peersNames = peersNames;
        this.peerHasRdmaRead = peerHasRdmaRead;
        int fewer = Math.min(rails.all.length, peersNames.size());
        int more = Math.max(rails.all.length, peersNames.size());
        int count = rails.first().reachesAnyNic() ? more - more % fewer : fewer;
        this.lanes = new Lane[Math.min(count, 1 << LANE_BITS)];
    }

    /** Reads the {@link Rails#address} of a peer. */
    static Route to(byte[] address, Rails rails) {
        FieldReader in = new FieldReader(address);
        boolean hasRdmaRead = in.getBoolean();
        List<byte[]> names = in.getList(in::getBytes);
        if (names.isEmpty()) {
            throw new SystemException("a peer's libfabric address names no NIC");
        }
        return new Route(rails, names, hasRdmaRead);
    }

    public int laneCount() {
        return lanes.length;
    }

    public Lane lane(int index) {
        Lane lane = lanes[index];
        if (lane == null) {
            int peersRail = index % peersNames.size();
            lane = new Lane(index, rails.all[index % rails.all.length], peersRail, peersNames.get(peersRail));
            lanes[index] = lane;
            opened.add(lane);
        }
        return lane;
    }

    /** The lanes take turns, so that payloads with fewer stripes than there are lanes still load all alike. */
    public Lane nextLane() {
        Lane lane = lane(nextLane);
        nextLane = (nextLane + 1) % lanes.length;
        return lane;
    }

    /** Undoes the last {@link #nextLane}, whose lane has not been used after all. */
    public void undoNextLane() {
        nextLane = Math.floorMod(nextLane - 1, lanes.length);
    }

    /** The length of each stripe of a payload, except that the last may be shorter. No lane gets two of them. */
    public long stripeLength(long payloadLength) {
        int stripes = Math.clamp(payloadLength / MIN_STRIPE_BYTES, 1, lanes.length);
        return Math.ceilDiv(payloadLength, (long) stripes * PAGE) * PAGE;
    }

    boolean isEvicted() {
        return evicted;
    }

    /** As {@link io.jmpi.ofi.Endpoint#tryEvict}, on every lane. Nothing may be posted to the peer afterwards. */
    boolean tryEvict() {
        if (!evicted && rails.first().canEvict()) {
            evicted = true;
            for (Lane lane : opened) {
                if (lane.isResolved() && !lane.rail.endpoint.tryEvict(lane.address())) {
                    throw new SystemException(
                            "the provider will not forget a rank that is gone, on " + lane.rail.nic());
                }
            }
            onEvicted.run();
        }
        return evicted;
    }
}
