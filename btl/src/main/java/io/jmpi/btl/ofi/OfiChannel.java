package io.jmpi.btl.ofi;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.mr.Registrar;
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
    private static final int WINDOW = 128;
    private static final int MAX_PACKETS_OUT = 32;

    /** How long the provider gets to end the transfers with a peer that is gone. */
    private static final long CANCEL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long UNRESOLVED = -1;

    final OfiBtl btl;
    final long nonce;
    final FrameHandler handler;
    boolean stalled;

    private byte[] name;
    private final ArrayDeque<OpContext> refused = new ArrayDeque<>(0);
    private final List<TaggedTransfer> transfers = new ArrayList<>(0);
    private @Nullable Packet @Nullable [] outOfOrder;
    private long fabricAddress = UNRESOLVED;
    private boolean hasAnswered;
    private boolean hasAcknowledged;
    private boolean sendFailed;
    private boolean cutShort;
    private boolean unusable;
    private int packetsOut;

    /** Null until the first {@link #tryDisconnect}. */
    private @Nullable PauseTolerantClock sinceDisconnect;

    // These count frames, and wrap.
    private int sent;
    private int acknowledgedByPeer;
    private int delivered;
    private int acknowledgedToPeer;

    OfiChannel(OfiBtl btl, long nonce, byte[] name, FrameHandler handler) {
        this.btl = btl;
        this.nonce = nonce;
        this.name = name;
        this.handler = handler;
    }

    public void learnAddress(byte[] address) {
        name = address.clone();
    }

    public boolean hasTransfers() {
        return !transfers.isEmpty();
    }

    public Registrar registrar() {
        return btl.endpoint.registrar();
    }

    /** The longest {@link TaggedTransfer}. */
    public long maxTransferLength() {
        return btl.endpoint.limits().messageBytes();
    }

    /** The longest {@link TaggedTransfer} through a staging buffer. */
    public long maxStagedLength() {
        return Math.min(TaggedTransfer.STAGING_BYTES, btl.endpoint.longestStagedMessage());
    }

    @Override
    public int maxFrameLength() {
        return Packet.BYTES - Packet.HEADER_BYTES;
    }

    @Override
    public long claim(int length) {
        if (unusable || sent - acknowledgedByPeer >= WINDOW || packetsOut >= MAX_PACKETS_OUT) {
            return NO_ROOM;
        }
        return btl.peekPacket().address + Packet.HEADER_BYTES;
    }

    @Override
    public void commit(int length) {
        if (!hasAnswered && sent == 0) {
            btl.connectTimeouts.begin(this);
        }
        sendPacket(sent++, length);
    }

    @Override
    public boolean hasSent() {
        return fabricAddress != UNRESOLVED;
    }

    /**
     * Makes sure that the provider writes no more to the program's memory. Each call polls this channel's endpoint
     * once, if it has to. A transfer that uses a staging buffer is abandoned together with that buffer. A rank that
     * must outlive its peers has only such transfers, unless its provider is able to end the others.
     */
    @Override
    public boolean tryDisconnect() {
        if (btl.closed) {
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
        if (awaitsTransfers() && sinceDisconnect.now() >= CANCEL_NANOS) {
            dropTransfers();
        }
        return !awaitsTransfers();
    }

    private void cancelTransfers() {
        cutShort |= !transfers.isEmpty();
        unusable = true;
        refused.clear();
        btl.transfersUnderWay -= transfers.size();
        for (TaggedTransfer transfer : List.copyOf(transfers)) {
            if (!transfer.isSending()) {
                btl.endpoint.cancel(transfer.context);
            }
        }
        if (btl.carriesFrames && awaitsTransfers()) {
            probe();
        }
    }

    /** Gives up on the transfers that the provider has not ended. All that a dead endpoint sent has arrived by now. */
    private void dropTransfers() {
        if (!btl.endpoint.tryEvict(fabricAddress) && !sendFailed) {
            // Only closing the endpoint now keeps the provider from writing to a buffer that is about to be freed.
            throw new SystemException(btl.name() + " will not give up a receive from a rank that is gone");
        }
        for (TaggedTransfer transfer : List.copyOf(transfers)) {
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
    private boolean mustEnd(TaggedTransfer transfer) {
        return btl.endpoint.canEvict() || (!transfer.isSending() && transfer.usesProgramsMemory());
    }

    /** Hands a send to the provider, now or once it has taken those before it. */
    void submit(OpContext operation) {
        if (!refused.isEmpty() || !tryPost(operation)) {
            refused.add(operation);
            btl.retryLater(this);
        }
    }

    /** Posts again what the provider refused before, and returns how many it took. */
    int retry() {
        int posted = 0;
        while (!refused.isEmpty() && tryPost(refused.element())) {
            refused.remove();
            posted++;
        }
        if (!refused.isEmpty()) {
            btl.retryLater(this);
        }
        return posted;
    }

    void onSent(Packet packet) {
        packetsOut--;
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
        } else if (ahead > 0 && ahead < WINDOW) {
            if (outOfOrder == null) {
                outOfOrder = new Packet[WINDOW];
            }
            outOfOrder[(delivered + ahead) & (WINDOW - 1)] = packet;
        } else {
            btl.recycle(packet);
            breakDown("it sent frame " + (delivered + ahead) + " when frame " + delivered + " was due");
        }
    }

    void onTransferStarted(TaggedTransfer transfer) {
        transfers.add(transfer);
        btl.transfersUnderWay++;
    }

    /** Returns false if the result is to be ignored. */
    boolean onTransferEnded(TaggedTransfer transfer, boolean failed) {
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

    void breakDown(String cause) {
        unusable = true;
        handler.onBroken(hasAnswered || !btl.carriesFrames ? cause : cause + "; " + btl.endpoint.adviceOnSilence());
    }

    boolean awaitsFirstAnswer() {
        return !hasAnswered && !unusable;
    }

    /** Whether a transfer has not run its course, or what was sent has met with neither an answer nor an error. */
    boolean hasUnfinished() {
        return cutShort || !transfers.isEmpty() || (sent != 0 && !hasAnswered && !sendFailed);
    }

    long fabricAddress() {
        if (fabricAddress == UNRESOLVED) {
            fabricAddress = btl.endpoint.insert(name);
        }
        return fabricAddress;
    }

    /** Sends a bare acknowledgement whose failure, unlike an inject's, is reported. It shows that the peer is dead. */
    private void probe() {
        Packet packet = btl.takePacket();
        packet.prepare(this, 0, delivered, 0);
        if (btl.endpoint.send(packet.address, packet.length, packet.descriptor, fabricAddress, packet.context) != 0) {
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
                packet = outOfOrder[delivered & (WINDOW - 1)];
                outOfOrder[delivered & (WINDOW - 1)] = null;
            }
        }
        // The first frame is acknowledged at once, since its sender times the first answer.
        if ((delivered - acknowledgedToPeer >= WINDOW / 2 || !hasAcknowledged) && !unusable) {
            sendPacket(0, 0);
        }
    }

    private void sendPacket(int sequence, int frameLength) {
        Packet packet = btl.takePacket();
        packet.prepare(this, sequence, delivered, frameLength);
        acknowledgedToPeer = delivered;
        hasAcknowledged |= delivered != 0;
        packetsOut++;
        submit(packet);
    }

    /** Returns false if the provider asks for it to be posted again. */
    private boolean tryPost(OpContext operation) {
        if (unusable) {
            return true;
        }
        long result;
        try {
            result = operation.post();
        } catch (OfiException unresolvable) {
            breakDown(String.valueOf(unresolvable.getMessage()));
            return true;
        }
        if (result != 0 && result != Endpoint.AGAIN) {
            breakDown(btl.endpoint.describe(result));
        }
        return result != Endpoint.AGAIN;
    }
}
