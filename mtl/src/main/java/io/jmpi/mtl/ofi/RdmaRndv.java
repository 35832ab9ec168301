package io.jmpi.mtl.ofi;

import io.jmpi.btl.Channel;
import io.jmpi.btl.ofi.Lane;
import io.jmpi.btl.ofi.OfiChannel;
import io.jmpi.btl.ofi.Route;
import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.mtl.Send;
import io.jmpi.sys.NativeMemory;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Moves a payload by RDMA reads. The sender offers it in stripes, each with a lane, an address and a key, and the
 * receiver's NICs fetch them. A stripe lies in the program's registered buffer, or else in a staging buffer.
 *
 * <pre>
 * sender                      receiver
 *        ------- RTS -------&gt;    with all stripes of a registered buffer, or the first staged one
 *        &lt;------ CTS --------    and at the same time the reads begin
 *        ------ OFFER ------&gt;    at the same time as the data; one for each further stripe, or an empty one
 *        &lt;----- RELEASE -----    for each stripe that has been read, while more are to come
 *        &lt;------ FIN --------
 * </pre>
 *
 * The receive ends after three crossings, and only once an OFFER has come. Until the CTS, a sender that gets no answer
 * to its CANCEL may give its buffer back to the program. It then answers with ABORT, and whatever was read is void.
 *
 * <p>Only reads are used, since some NICs cannot write, and since no peer can then write to this rank's memory.
 */
public final class RdmaRndv extends FabricRndv {
    private static final int ID = 5;

    /** Accepts x bytes. */
    static final int CTS = ID * FrameLayout.TYPES_PER_PROTOCOL;

    /** Offers the next stripe, whose three words are x, y and z. */
    static final int OFFER = CTS + 1;

    /** The send has failed or has been withdrawn, and no more stripes will come. */
    static final int ABORT = CTS + 2;

    /** The stripe that starts at byte x has been read. */
    static final int RELEASE = CTS + 3;

    /** No read is under way, and none will start. */
    static final int FIN = CTS + 4;

    /** A stripe is three words: its length above its lane, its address and its key. */
    static final int STRIPE_BYTES = 3 * Long.BYTES;

    // The descriptors.
    static final long REGISTERED = 1;
    static final long STAGED = 2;

    private final RdmaSenders senders;
    private final RdmaReceivers receivers;

    private RdmaRndv(Peer peer, OfiChannel channel, AtomicInteger stagedInRts) {
        super(ID, peer, channel);
        this.senders = new RdmaSenders(this, peer, table, stagedInRts);
        this.receivers = new RdmaReceivers(this, peer, table);
    }

    /** For the peers of one rank. */
    public static RendezvousProtocol.Factory factory() {
        AtomicInteger stagedInRts = new AtomicInteger();
        return (peer, channel) -> create(peer, channel, stagedInRts);
    }

    private static @Nullable RdmaRndv create(Peer peer, Channel channel, AtomicInteger stagedInRts) {
        return channel instanceof OfiChannel ofi && ofi.hasRdmaRead() ? new RdmaRndv(peer, ofi, stagedInRts) : null;
    }

    static long lengthAndLane(long length, Lane lane) {
        return length << Route.LANE_BITS | lane.index;
    }

    /** The receiver reads as soon as it has the RTS, so the program's copies into the buffer must have ended. */
    @Override
    protected boolean isReadyFor(Send send) {
        return !takes(send) || (super.isReadyFor(send) && send.hasProgramsCopiesEnded());
    }

    @Override
    protected long advertise(Send send) {
        return takes(send) ? senders.advertise(send) : NO_DESCRIPTOR;
    }

    @Override
    protected int longestRtsPayload() {
        return route.laneCount() * STRIPE_BYTES;
    }

    @Override
    protected int putRtsPayload(long address) {
        return senders.putStripes(address);
    }

    @Override
    protected boolean tryAccept(Receive receive, long descriptor) {
        if (descriptor != NO_DESCRIPTOR) {
            receivers.accept(receive, descriptor == STAGED);
        }
        return descriptor != NO_DESCRIPTOR;
    }

    @Override
    protected void onRtsPayload(Receive receive, long payload, int length) {
        for (long at = payload; at + STRIPE_BYTES <= payload + length; at += STRIPE_BYTES) {
            table.receiverOf(receive, RdmaReceivers.Receiver.class)
                    .addStripe(
                            NativeMemory.getLong(at),
                            NativeMemory.getLong(at + Long.BYTES),
                            NativeMemory.getLong(at + 2 * Long.BYTES));
        }
    }

    @Override
    protected void onFrame(int type, long frame, int length) {
        switch (type) {
            case CTS -> {
                table.onCts(frame);
                table.senderOf(frame, RdmaSenders.Sender.class).onCts();
            }
            case RELEASE -> table.senderOf(frame, RdmaSenders.Sender.class).onRelease(FrameLayout.x(frame));
            case FIN -> table.senderOf(frame, RdmaSenders.Sender.class).onFin();
            case OFFER ->
                table.receiverOf(frame, RdmaReceivers.Receiver.class)
                        .onOffer(FrameLayout.x(frame), FrameLayout.y(frame), FrameLayout.z(frame));
            case ABORT -> table.receiverOf(frame, RdmaReceivers.Receiver.class).onAbort();
            default -> throw ProtocolException.unknownType(type);
        }
    }

    /** Every step follows from a frame or a completion, so there is never anything to resume. */
    @Override
    protected int resume() {
        return 0;
    }

    private boolean takes(Send send) {
        return send.memory().isCopyable() ? !fitsFrame(send.length()) : send.length() > 0;
    }
}
