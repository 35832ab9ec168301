package io.jmpi.mtl.ofi;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.TransportException;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.OfiException;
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
    private static final long MAX_TRANSFER = 1L << 30;
    private static final long CONNECT_SECONDS = 60;
    private static final long CANCEL_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long UNRESOLVED = -1;

    final OfiBtl btl;
    final long nonce;
    boolean stalled;

    private final byte[] name;
    private final FrameHandler handler;
    private final ArrayDeque<Posting> refused = new ArrayDeque<>(0);
    private final List<TaggedTransfer> transfers = new ArrayList<>(0);
    private @Nullable Packet @Nullable [] early;
    private long fabricAddress = UNRESOLVED;
    private long firstAttempt;
    private boolean connected;
    private boolean unusable;
    private boolean disconnected;
    private int packetsOut;

    // These count frames, and wrap.
    private int sent;
    private int acknowledgedByPeer;
    private int taken;
    private int acknowledgedToPeer;

    OfiChannel(OfiBtl btl, long nonce, byte[] name, FrameHandler handler) {
        this.btl = btl;
        this.nonce = nonce;
        this.name = name;
        this.handler = handler;
    }

    /** The longest {@link TaggedTransfer}. */
    public long maxTransferLength() {
        long limit = btl.endpoint.maxMessageSize();
        return limit < 0 ? MAX_TRANSFER : Math.min(limit, MAX_TRANSFER);
    }

    @Override
    public int maxFrameLength() {
        return Packet.BYTES - LinkHeader.LENGTH;
    }

    @Override
    public long claim(int length) {
        if (unusable || sent - acknowledgedByPeer >= WINDOW || packetsOut >= MAX_PACKETS_OUT) {
            return NO_ROOM;
        }
        return btl.peekPacket().address + LinkHeader.LENGTH;
    }

    @Override
    public void commit(int length) {
        sendPacket(sent++, length);
    }

    @Override
    public boolean hasSent() {
        return fabricAddress != UNRESOLVED;
    }

    /** Tagged sends are left to themselves: they cannot be cancelled, and to a dead peer they may never complete. */
    @Override
    public void disconnect() {
        disconnected = true;
        unusable = true;
        refused.clear();
        btl.transfersUnderWay -= transfers.size();
        for (TaggedTransfer transfer : List.copyOf(transfers)) {
            if (!transfer.isSending()) {
                btl.endpoint.cancel(transfer.context);
            }
        }
        long start = System.nanoTime();
        while (!transfers.stream().allMatch(TaggedTransfer::isSending)) {
            if (System.nanoTime() - start > CANCEL_NANOS) {
                // Only closing the endpoint now keeps the provider from writing to a buffer that is about to be freed.
                throw new TransportException(btl.name() + " will not give up a receive from a rank that is gone");
            }
            btl.poll();
        }
    }

    /** Hands a send to the provider, now or once it has taken those before it. */
    void submit(Posting posting) {
        if (!refused.isEmpty() || !tryPost(posting)) {
            refused.add(posting);
            btl.retryLater(this);
        }
    }

    /** Offers the provider what it refused before, and returns how many it took. */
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

    long post(Packet packet) {
        if (packet.length > btl.injectLimit) {
            return btl.endpoint.send(packet.address, packet.length, packet.descriptor, fabricAddress(), packet.context);
        }
        long result = btl.endpoint.inject(packet.address, packet.length, fabricAddress());
        if (result == 0) {
            onSent(packet);
        }
        return result;
    }

    void onSent(Packet packet) {
        packetsOut--;
        btl.recycle(packet);
    }

    /** Takes a packet from the peer, and recycles it once its frame has been handled. */
    void onArrival(Packet packet) {
        int acknowledged = LinkHeader.acknowledged(packet.address);
        if (acknowledged - acknowledgedByPeer > 0) {
            acknowledgedByPeer = acknowledged;
        }
        int ahead = LinkHeader.sequence(packet.address) - taken;
        if (disconnected || packet.length == LinkHeader.LENGTH) {
            btl.recycle(packet);
        } else if (ahead == 0) {
            takeInOrder(packet);
        } else if (ahead > 0 && ahead < WINDOW) {
            if (early == null) {
                early = new Packet[WINDOW];
            }
            early[(taken + ahead) & (WINDOW - 1)] = packet;
        } else {
            btl.recycle(packet);
            breakDown("it sent a frame " + ahead + " places out of order");
        }
    }

    void onTransferStarted(TaggedTransfer transfer) {
        transfers.add(transfer);
        btl.transfersUnderWay++;
    }

    /** Returns whether anyone still cares for the result. */
    boolean onTransferEnded(TaggedTransfer transfer) {
        transfers.remove(transfer);
        if (!disconnected) {
            btl.transfersUnderWay--;
        }
        return !disconnected;
    }

    void onError(long error) {
        breakDown(btl.endpoint.describe(error));
    }

    long fabricAddress() {
        if (fabricAddress == UNRESOLVED) {
            firstAttempt = System.nanoTime();
            fabricAddress = btl.endpoint.insert(name);
        }
        return fabricAddress;
    }

    private void takeInOrder(Packet first) {
        Packet packet = first;
        while (packet != null) {
            taken++;
            handler.onFrame(packet.address + LinkHeader.LENGTH, packet.length - LinkHeader.LENGTH);
            btl.recycle(packet);
            packet = null;
            if (early != null) {
                packet = early[taken & (WINDOW - 1)];
                early[taken & (WINDOW - 1)] = null;
            }
        }
        if (taken - acknowledgedToPeer >= WINDOW / 2 && !unusable) {
            sendPacket(0, 0);
        }
    }

    private void sendPacket(int sequence, int frameLength) {
        Packet packet = btl.takePacket();
        LinkHeader.put(packet.address, btl.nonce, sequence, taken);
        acknowledgedToPeer = taken;
        packet.length = LinkHeader.LENGTH + frameLength;
        packet.destination = this;
        packetsOut++;
        submit(packet);
    }

    /** Returns false if the posting has to be offered again. */
    private boolean tryPost(Posting posting) {
        if (unusable) {
            return true;
        }
        long result;
        try {
            result = posting.postSend();
        } catch (OfiException unresolvable) {
            breakDown(String.valueOf(unresolvable.getMessage()));
            return true;
        }
        if (result == 0) {
            connected = true;
        } else if (result != Endpoint.AGAIN) {
            onError(result);
        } else if (!connected && System.nanoTime() - firstAttempt > TimeUnit.SECONDS.toNanos(CONNECT_SECONDS)) {
            // A provider that cannot connect only ever says "again".
            breakDown("no connection within " + CONNECT_SECONDS + " s; check that the network lets the traffic pass");
        }
        return result != Endpoint.AGAIN;
    }

    private void breakDown(String cause) {
        unusable = true;
        handler.onBroken(cause);
    }
}
