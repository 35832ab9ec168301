package io.jmpi.mtl;

import io.jmpi.btl.Channel;
import org.jspecify.annotations.Nullable;

/**
 * One way to move long payloads to and from one peer. Every method is called with the engine's lock held.
 *
 * <p>Each peer has an ordered list of protocols. A sender puts the first descriptor that one of them {@linkplain
 * #advertise advertises} into its RTS. The receiver then knows both buffers, and gives the transfer to the first that
 * {@linkplain #tryAccept accepts} it. The last protocol in the list must accept every transfer.
 *
 * <p>A protocol owns its frame types and the meaning of its descriptors, and keeps the state of each transfer in a
 * {@link RndvTransfer}.
 */
public abstract class RendezvousProtocol {
    /** What {@link #advertise} returns if the protocol has nothing to say about a buffer. */
    public static final long NO_DESCRIPTOR = 0;

    /** The bits that a descriptor may use. The engine keeps the protocol's id in the others. */
    public static final int DESCRIPTOR_BITS = 60;

    protected final Peer peer;
    protected final RndvTable table;
    final int id;

    /** Makes one protocol's instance for each peer, and owns whatever those share. */
    @FunctionalInterface
    public interface Factory {
        /** Returns null if the protocol does not work over this channel. */
        @Nullable
        RendezvousProtocol create(Peer peer, Channel channel);

        /** Frees what the instances share, and returns false if that has to be tried again. It never waits. */
        default boolean tryClose() {
            return true;
        }
    }

    /** Takes the id by which all ranks know the protocol, from 1 to 7. It selects the range of frame types. */
    protected RendezvousProtocol(int id, Peer peer) {
        this.id = id;
        this.peer = peer;
        this.table = peer.rndv;
    }

    /** Whether the RTS may be sent now. If not, the engine asks again, and later sends to the peer wait as well. */
    protected boolean isReadyFor(Send send) {
        return true;
    }

    /** Describes a send's buffer to the receiver's instance of this protocol. */
    protected long advertise(Send send) {
        return NO_DESCRIPTOR;
    }

    /**
     * Starts to fill a matched receive, or returns false to leave it to the next protocol.
     *
     * @param descriptor what the sender's instance of this protocol has advertised, if anything
     */
    protected abstract boolean tryAccept(Receive receive, long descriptor);

    /** The most bytes that {@link #putRtsPayload} writes. */
    protected int longestRtsPayload() {
        return 0;
    }

    /** Writes what a descriptor has no room for, about the send that was just advertised. Returns its length. */
    protected int putRtsPayload(long address) {
        return 0;
    }

    /** Reads what the sender's {@link #putRtsPayload} wrote, once this protocol has accepted the receive. */
    protected void onRtsPayload(Receive receive, long payload, int length) {}

    /** The length that a frame of this type must have before {@link #onFrame} may read it. */
    protected int minimumLength(int type) {
        return FrameLayout.CONTROL_LENGTH;
    }

    /** Handles one of this protocol's frames, or throws {@link ProtocolException}. */
    protected abstract void onFrame(int type, long frame, int length);

    /** Goes on with what had to wait, after {@link Peer#retryLater}, and returns how much work that was. */
    protected abstract int resume();

    /** Learns that a receive from the peer has ended, whichever protocol has filled it. */
    protected void onReceived(Receive receive) {}

    /** As {@link Channel#tryDisconnect}, for a protocol that has a connection of its own. */
    protected boolean tryDisconnect() {
        return true;
    }
}
