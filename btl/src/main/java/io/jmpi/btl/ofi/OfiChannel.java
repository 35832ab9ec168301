package io.jmpi.btl.ofi;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.sys.PauseTolerantClock;
import io.jmpi.sys.SystemException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Frames to and from one peer over libfabric. Providers queue without bound and may complete out of order, so frames
 * are numbered, and only a window of them may be unacknowledged.
 */
public final class OfiChannel implements Channel {
    public static final int EAGER_LIMIT = Packet.MAX_PAYLOAD;

    private static final int MAX_PACKETS_OUT = 32;

    /** Beyond this many for all peers together, each may have only one. */
    private static final int MAX_PACKETS_OUT_OF_RANK = 256;

    /** How long the provider gets to end the transfers with a peer that is gone. */
    private static final long CANCEL_NANOS = TimeUnit.SECONDS.toNanos(1);

    public final Route route;

    final OfiBtl btl;
    final long nonce;
    final FrameHandler handler;
    boolean stalled;

    private final boolean hasRdmaRead;
    private final ArrayDeque<Packet> refused = new ArrayDeque<>(0);
    private final List<FabricTransfer> transfers = new ArrayList<>(0);
    private @Nullable Packet @Nullable [] outOfOrder;
    private boolean hasAnswered;
    private boolean hasAcknowledged;
    private boolean sendFailed;
    private boolean cutShort;
    private boolean unusable;
    private int packetsOut;

    /** The packet whose end shows that the NIC has reached a peer that is gone, or has given up on it. */
    private @Nullable Packet probe;

    private boolean probeEnded;

    /** When the provider's time to end the transfers is up, by {@link #sinceDisconnect}. */
    private long dropAt = CANCEL_NANOS;

    /** Null until the first {@link #tryDisconnect}. */
    private @Nullable PauseTolerantClock sinceDisconnect;

    // These count frames, and wrap.
    private int sent;
    private int acknowledgedByPeer;
    private int delivered;
    private int acknowledgedToPeer;

    OfiChannel(OfiBtl btl, long nonce, Route route, boolean hasRdmaRead, FrameHandler handler) {
        this.btl = btl;
        this.nonce = nonce;
        this.route = route;
        this.hasRdmaRead = hasRdmaRead;
        this.handler = handler;
        route.onEvicted = () -> breakDown("it did not answer an access to a window");
    }

    /** Whether the NICs of both ranks read the other's memory by themselves. */
    public boolean hasRdmaRead() {
        return hasRdmaRead;
    }

    /** Must precede the offer of a key on this lane, since an EFA NIC refuses a peer that it has not been told of. */
    public void admitReads(Lane lane) {
        try {
            if (!unusable) {
                var _ = lane.address();
            }
        } catch (OfiException unresolvable) {
            breakDown(String.valueOf(unresolvable.getMessage()));
        }
    }

    /** Has all rails polled until {@link #endServing}, since the peer's first read on each needs a handshake. */
    public void beginServing() {
        btl.transfersUnderWay++;
    }

    public void endServing() {
        btl.transfersUnderWay--;
    }

    /** Gives the peer up, for a cause that completes "its channel broke: ". */
    public void breakDown(String cause) {
        if (hasAnswered) {
            unusable = true;
            handler.onBroken(cause);
        } else {
            breakDownForSilence(cause);
        }
    }

    /** The longest {@link FabricTransfer}. */
    public long maxTransferLength() {
        return btl.endpoint.limits().messageBytes();
    }

    /** The longest {@link FabricTransfer} through a staging buffer. */
    public long maxStagedLength() {
        return Math.min(FabricTransfer.STAGING_BYTES, btl.endpoint.longestStagedMessage());
    }

    @Override
    public int maxFrameLength() {
        return Packet.BYTES - Packet.HEADER_BYTES;
    }

    @Override
    public int eagerLimit() {
        return EAGER_LIMIT;
    }

    @Override
    public long claim(int length) {
        int mostOut = btl.packetsOut < MAX_PACKETS_OUT_OF_RANK ? MAX_PACKETS_OUT : 1;
        if (unusable || sent - acknowledgedByPeer >= btl.window || packetsOut >= mostOut) {
            return NO_ROOM;
        }
        return btl.peekPacket().address + Packet.HEADER_BYTES;
    }

    @Override
    public void commit(int length) {
        if (!hasAnswered) {
            timeFirstAnswer(route.lane(0));
        }
        sendPacket(sent++, length);
    }

    @Override
    public boolean hasSent() {
        return sent != 0 || hasAcknowledged;
    }

    /**
     * Makes sure that the provider writes no more to the program's memory. Each call polls this channel's endpoint
     * once, if it has to. A transfer that uses a staging buffer is abandoned together with that buffer. A rank that
     * must outlive its peers has only such transfers, unless its provider is able to end the others.
     */
    @Override
    public boolean tryDisconnect() {
        if (btl.rails.isClosing()) {
            return btl.tryCutOff();
        }
        if (sinceDisconnect == null) {
            sinceDisconnect = new PauseTolerantClock();
            cancelTransfers();
        }
        if (!awaitsTransfers()) {
            return true;
        }
        btl.poll();
        long now = sinceDisconnect.now();
        if (!route.isEvicted()
                && now < btl.connectTimeouts.limit.toNanos()
                && (transfers.stream().anyMatch(this::mayWriteToProgramsMemory) || route.hasGetsInNic.getAsBoolean())) {
            // The NIC goes on with a read that the provider has forgotten, so it must first have given up itself.
            tryProbe();
            dropAt = now + CANCEL_NANOS;
        }
        if (awaitsTransfers() && now >= dropAt) {
            dropTransfers();
        }
        return !awaitsTransfers();
    }

    private void cancelTransfers() {
        cutShort |= !transfers.isEmpty();
        unusable = true;
        // The provider may never report these, and they must not count against the other peers.
        btl.packetsOut -= packetsOut;
        refused.forEach(this::onSent);
        refused.clear();
        btl.transfersUnderWay -= transfers.size();
        for (Lane lane : route.opened) {
            transfers.removeAll(lane.refused);
            lane.refused.forEach(FabricTransfer::releaseBuffers);
            lane.refused.clear();
        }
        for (FabricTransfer transfer : List.copyOf(transfers)) {
            if (transfer.kind() == FabricTransfer.Kind.RECEIVE) {
                transfer.lane().rail.endpoint.cancel(transfer.context);
            }
        }
        if (awaitsTransfers()) {
            tryProbe();
        }
    }

    /** Gives up on the transfers that the provider has not ended. All that a dead endpoint sent has arrived by now. */
    private void dropTransfers() {
        if (!route.tryEvict() && !sendFailed) {
            // Only closing the endpoint now keeps the provider from writing to a buffer that is about to be freed.
            throw new SystemException(btl.name() + " will not give up a receive from a rank that is gone");
        }
        for (FabricTransfer transfer : List.copyOf(transfers)) {
            if (mustEnd(transfer)) {
                transfers.remove(transfer);
                transfer.onDropped();
            }
        }
    }

    private boolean awaitsTransfers() {
        return transfers.stream().anyMatch(this::mustEnd);
    }

    /** A send cannot be cancelled, so only a provider that can evict the peer is able to end one. */
    private boolean mustEnd(FabricTransfer transfer) {
        return btl.endpoint.canEvict()
                || (transfer.kind() != FabricTransfer.Kind.SEND && transfer.usesProgramsMemory());
    }

    /**
     * On a lane that has answered, the NIC has the read and will report its end. On any other, the provider may hold it
     * for a handshake that never comes, and only the probe tells when to stop waiting.
     */
    private boolean mayWriteToProgramsMemory(FabricTransfer transfer) {
        return transfer.kind() == FabricTransfer.Kind.READ
                && transfer.usesProgramsMemory()
                && (transfer.lane().hasAnswered || !probeEnded);
    }

    /** Hands a send or a read to the provider, now or once it has taken those before it on that lane. */
    void submit(FabricTransfer transfer) {
        onTransferStarted(transfer);
        Lane lane = transfer.lane();
        if (!lane.refused.isEmpty() || !tryPost(transfer, lane)) {
            lane.refused.add(transfer);
            btl.retryLater(this);
        }
    }

    /** Posts again what the provider refused before, and returns how many it took. */
    int retry() {
        int posted = retry(refused, route.lane(0));
        for (int i = 0; i < route.opened.size(); i++) {
            Lane lane = route.opened.get(i);
            posted += retry(lane.refused, lane);
        }
        return posted;
    }

    private int retry(ArrayDeque<? extends OpContext> queue, Lane lane) {
        int posted = 0;
        while (!queue.isEmpty() && tryPost(queue.element(), lane)) {
            queue.remove();
            posted++;
        }
        if (!queue.isEmpty() && !unusable) {
            btl.retryLater(this);
        }
        return posted;
    }

    void onSent(Packet packet) {
        if (packet.equals(probe)) {
            probe = null;
            probeEnded = true;
        }
        countPackets(-1);
        btl.recycle(packet);
    }

    /** Takes a packet from the peer, and recycles it once its frame has been handled. */
    void onArrival(Packet packet) {
        hasAnswered = true;
        int acknowledged = packet.acknowledged();
        if (acknowledged - acknowledgedByPeer > 0) {
            acknowledgedByPeer = acknowledged;
        }
        int ahead = packet.sequence() - delivered;
        if (sinceDisconnect != null || packet.length == Packet.HEADER_BYTES) {
            btl.recycle(packet);
        } else if (ahead == 0) {
            takeInOrder(packet);
        } else if (ahead > 0 && ahead < btl.window) {
            if (outOfOrder == null) {
                outOfOrder = new Packet[btl.window];
            }
            outOfOrder[(delivered + ahead) & (btl.window - 1)] = packet;
        } else {
            btl.recycle(packet);
            breakDown("it sent frame " + (delivered + ahead) + " when frame " + delivered + " was due");
        }
    }

    void onTransferStarted(FabricTransfer transfer) {
        transfers.add(transfer);
        btl.transfersUnderWay++;
    }

    /** Returns false if the result is to be ignored. */
    boolean onTransferEnded(FabricTransfer transfer, boolean failed) {
        cutShort |= failed;
        // EFA of 1.17 reports a failure once for each packet.
        boolean matters = transfers.remove(transfer) && sinceDisconnect == null;
        if (matters) {
            btl.transfersUnderWay--;
        }
        return matters;
    }

    void onSendFailed(long error) {
        sendFailed = true;
        breakDown(btl.endpoint.describe(error));
    }

    void breakDownForSilence(String cause) {
        unusable = true;
        handler.onBroken(cause + "; " + btl.endpoint.adviceOnSilence());
    }

    /** Starts to time a lane's first exchange, unless that has been done. */
    void timeFirstAnswer(Lane lane) {
        if (!lane.isTimed) {
            lane.isTimed = true;
            btl.connectTimeouts.begin(this, lane);
        }
    }

    boolean awaitsFirstAnswer(Lane lane) {
        return !unusable && !(lane.index == 0 ? hasAnswered : lane.hasAnswered);
    }

    /** Whether a transfer has not run its course, or what was sent has met with neither an answer nor an error. */
    boolean hasUnfinished() {
        return cutShort || !transfers.isEmpty() || (sent != 0 && !hasAnswered && !sendFailed);
    }

    /** Sends a bare acknowledgement whose failure, unlike an inject's, is reported. It shows that the peer is dead. */
    private void tryProbe() {
        Lane lane = route.lane(0);
        if (probe != null || probeEnded || !lane.isResolved() || route.isEvicted()) {
            return;
        }
        Packet packet = btl.takePacket();
        packet.prepare(this, 0, delivered, 0);
        if (btl.endpoint.send(packet.address, packet.length, packet.descriptor, lane.address(), packet.context) == 0) {
            probe = packet;
            countOut(packet);
        } else {
            btl.recycle(packet);
        }
    }

    private void takeInOrder(Packet first) {
        Packet packet = first;
        while (packet != null) {
            delivered++;
            handler.onFrame(packet.address + Packet.HEADER_BYTES, packet.length - Packet.HEADER_BYTES);
            btl.recycle(packet);
            packet = null;
            if (outOfOrder != null) {
                packet = outOfOrder[delivered & (btl.window - 1)];
                outOfOrder[delivered & (btl.window - 1)] = null;
            }
        }
        // The first frame is acknowledged at once, since its sender times the first answer.
        if ((delivered - acknowledgedToPeer >= btl.window / 2 || !hasAcknowledged) && !unusable) {
            sendPacket(0, 0);
        }
    }

    private void sendPacket(int sequence, int frameLength) {
        Packet packet = btl.takePacket();
        packet.prepare(this, sequence, delivered, frameLength);
        acknowledgedToPeer = delivered;
        hasAcknowledged |= delivered != 0;
        countOut(packet);
        if (!refused.isEmpty() || !tryPost(packet, route.lane(0))) {
            refused.add(packet);
            btl.retryLater(this);
        }
    }

    private void countOut(Packet packet) {
        countPackets(1);
        btl.rails.all[0].bytesSent += packet.length;
    }

    private void countPackets(int change) {
        packetsOut += change;
        btl.packetsOut += sinceDisconnect == null ? change : 0;
    }

    /** Returns whether the provider has taken it. What a broken channel has not posted is freed as it disconnects. */
    private boolean tryPost(OpContext operation, Lane lane) {
        if (unusable) {
            return false;
        }
        long result;
        try {
            result = operation.post();
        } catch (OfiException unresolvable) {
            breakDown(String.valueOf(unresolvable.getMessage()));
            return false;
        }
        if (result != 0 && result != Endpoint.AGAIN) {
            breakDown(lane.describe(result));
        }
        return result == 0;
    }
}
