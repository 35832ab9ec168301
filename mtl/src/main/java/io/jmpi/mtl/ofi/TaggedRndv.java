package io.jmpi.mtl.ofi;

import static io.jmpi.btl.ofi.FabricTransfer.STAGING_BYTES;

import io.jmpi.btl.Channel;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.ofi.FabricTransfer;
import io.jmpi.btl.ofi.Lane;
import io.jmpi.btl.ofi.OfiChannel;
import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.Send;
import io.jmpi.ofi.mr.Registration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Moves a payload over libfabric as tagged messages, outside the stream of frames. For each chunk, the receiver posts a
 * receive of the exact length under a tag of its own, and then sends a CTS. So the provider never sees an unexpected or
 * a truncated message, both of which can hang it.
 *
 * <pre>
 * sender                      receiver
 *        ------- RTS -------&gt;
 *        &lt;------ CTS --------    for each chunk, with up to four under way on each lane
 *        == tagged message ==&gt;
 * </pre>
 *
 * The receiver gives the chunks to the lanes in turn. Buffers that can be registered, on the host or a device, are
 * handed to the provider as they are. Any other is copied through staging buffers. A sender whose buffer is gone
 * answers each CTS with an empty message.
 */
public final class TaggedRndv extends FabricRndv {
    private static final int ID = 3;
    /** Accepts x bytes, and asks for the next y of them as one message with the tag z. */
    private static final int CTS = ID * FrameLayout.TYPES_PER_PROTOCOL;

    // The flags of a descriptor.
    /** The sender can hand its buffer to the fabric without a copy. */
    private static final long REGISTERED = 1;
    /** Only one of the sender's threads can read the buffer. */
    private static final long CONFINED = 2;
    /** Only the fabric can read the sender's buffer, however short it is. */
    private static final long UNCOPYABLE = 4;

    // These two count for each lane.
    private static final int MAX_CHUNKS_PER_RECEIVE = 4;
    private static final int MAX_CHUNKS_PER_PEER = 32;
    /** These keep their chunks open for as long as their owners are away, so they must never have them all. */
    private static final int MAX_CONFINED_SENDERS = MAX_CHUNKS_PER_PEER / MAX_CHUNKS_PER_RECEIVE - 1;

    private final ArrayDeque<Receiver> requesting = new ArrayDeque<>(0);
    private final ArrayDeque<Sender> spareSenders = new ArrayDeque<>(0);
    private final ArrayDeque<Receiver> spareReceivers = new ArrayDeque<>(0);
    private final ArrayDeque<InboundChunk> spareInbound = new ArrayDeque<>(0);
    private final ArrayDeque<OutboundChunk> spareOutbound = new ArrayDeque<>(0);
    private int openInbound;
    private int confinedSenders;

    private enum SenderState {
        AWAITING_CTS,
        SENDING
    }

    private enum ReceiverState {
        /** The kernel is being asked whether a file lies behind the buffer. */
        PROBING,
        /** It is in the queue of those that may ask for another chunk. */
        REQUESTING,
        /** It has as many chunks under way as one receive may have. */
        AT_LIMIT,
        /** It has asked for all of its chunks. */
        DRAINING
    }

    private TaggedRndv(Peer peer, OfiChannel channel) {
        super(ID, peer, channel);
    }

    /** The protocol's {@link Factory}. */
    public static @Nullable TaggedRndv create(Peer peer, Channel channel) {
        return channel instanceof OfiChannel ofi ? new TaggedRndv(peer, ofi) : null;
    }

    @Override
    protected long advertise(Send send) {
        boolean copyable = send.memory().isCopyable();
        Sender sender = spareSenders.isEmpty() ? new Sender() : spareSenders.pop();
        sender.begin(send, SenderState.AWAITING_CTS);
        if (!fitsFrame(send.length()) || !copyable) {
            registerOnAllLanes(sender, send.length());
        }
        if (!sender.isRegistered()) {
            return send.isConfined() ? CONFINED : NO_DESCRIPTOR;
        }
        return REGISTERED | (copyable ? 0 : UNCOPYABLE);
    }

    @Override
    protected boolean tryAccept(Receive receive, long descriptor) {
        long length = receive.transferLength();
        boolean copyable = receive.memory().isCopyable() && (descriptor & UNCOPYABLE) == 0;
        boolean confined = (descriptor & CONFINED) != 0;
        if ((copyable ? fitsFrame(length) : length == 0) || (confined && confinedSenders == MAX_CONFINED_SENDERS)) {
            return false;
        }
        confinedSenders += confined ? 1 : 0;
        Receiver receiver = spareReceivers.isEmpty() ? new Receiver() : spareReceivers.pop();
        receiver.begin(receive, ReceiverState.PROBING);
        receiver.descriptor = descriptor;
        if (mustProbe(receive)) {
            probe(receive, receiver::onProbed);
        } else {
            receiver.onProbed();
        }
        return true;
    }

    @Override
    protected void onFrame(int type, long frame, int length) {
        if (type != CTS) {
            throw ProtocolException.unknownType(type);
        }
        table.onCts(frame);
        table.senderOf(frame, Sender.class).onCts(FrameLayout.y(frame), FrameLayout.z(frame));
    }

    /** Asks for chunks as far as the limits allow. A receive that is at its own limit lets the next one go ahead. */
    @Override
    protected int resume() {
        int requested = 0;
        while (openInbound < MAX_CHUNKS_PER_PEER * route.laneCount() && !requesting.isEmpty()) {
            if (!requesting.element().tryRequestChunk()) {
                peer.retryLater();
                break;
            }
            requested++;
        }
        return requested;
    }

    /** The receiver chooses each chunk's lane as it goes, so all of the buffer must be ready for any of them. */
    private void registerOnAllLanes(RegisteredTransfer<?, ?> transfer, long length) {
        for (int index = 0; index < route.laneCount(); index++) {
            Lane lane = route.lane(index);
            if (!transfer.keep(lane, RegisteredTransfer.register(transfer.operation(), lane, 0, length, length))) {
                return;
            }
        }
    }

    private final class Sender extends RegisteredTransfer<Send, SenderState> {
        private int openChunks;

        void onCts(long length, long tag) {
            Send send = operation();
            Lane lane = laneIn(tag);
            long longest = isRegistered() || send.hasFault() ? remaining() : Math.min(remaining(), STAGING_BYTES);
            ProtocolException.checkRange("the length of a chunk", length, 1, longest);
            if (state() == SenderState.AWAITING_CTS) {
                move(SenderState.AWAITING_CTS, SenderState.SENDING);
                send.setMethod(methodOf(send, lane, registration(lane)));
            }
            OutboundChunk chunk = spareOutbound.isEmpty() ? new OutboundChunk(this) : spareOutbound.pop();
            long at = position;
            position += length;
            openChunks++;
            chunk.start(this, lane, at, length, tag);
        }

        void onChunkSent() {
            if (--openChunks == 0 && remaining() == 0) {
                table.finish(operation());
            }
        }

        @Override
        protected boolean canGiveWay() {
            return state() == SenderState.AWAITING_CTS;
        }

        @Override
        protected void onEnded() {
            spareSenders.push(this);
        }
    }

    private final class Receiver extends RegisteredTransfer<Receive, ReceiverState> {
        long descriptor;
        private int openChunks;

        void onProbed() {
            if (peer.isConnected()) {
                move(ReceiverState.PROBING, ReceiverState.REQUESTING);
                registerOnAllLanes(this, operation().transferLength());
                operation().setMethod(methodOf(operation(), route.lane(0), registration(route.lane(0))));
                requesting.add(this);
                resume();
            }
        }

        boolean tryRequestChunk() {
            boolean unstaged = isRegistered() && (descriptor & REGISTERED) != 0;
            long limit = unstaged ? Math.min(channel.maxTransferLength(), MAX_CHUNK) : channel.maxStagedLength();
            long length =
                    Math.min(Math.min(limit, route.stripeLength(operation().transferLength())), remaining());
            InboundChunk chunk = spareInbound.isEmpty() ? new InboundChunk(this) : spareInbound.pop();
            if (!chunk.tryPost(this, route.nextLane(), position, length)) {
                route.undoNextLane();
                spareInbound.push(chunk);
                return false;
            }
            position += length;
            openInbound++;
            if (++openChunks == MAX_CHUNKS_PER_RECEIVE * route.laneCount() || remaining() == 0) {
                move(ReceiverState.REQUESTING, remaining() == 0 ? ReceiverState.DRAINING : ReceiverState.AT_LIMIT);
                requesting.remove();
            }
            return true;
        }

        void onChunkStored() {
            openInbound--;
            openChunks--;
            if (state() == ReceiverState.AT_LIMIT) {
                move(ReceiverState.AT_LIMIT, ReceiverState.REQUESTING);
                requesting.addFirst(this);
            } else if (state() == ReceiverState.DRAINING && openChunks == 0) {
                confinedSenders -= (descriptor & CONFINED) != 0 ? 1 : 0;
                table.finish(operation());
            }
            resume();
        }

        @Override
        protected void onEnded() {
            spareReceivers.push(this);
        }
    }

    private final class InboundChunk extends FabricTransfer {
        private Receiver receiver;
        private long at;
        private long length;

        InboundChunk(Receiver receiver) {
            super(channel);
            this.receiver = receiver;
        }

        boolean tryPost(Receiver owner, Lane lane, long offset, long count) {
            receiver = owner;
            at = offset;
            length = count;
            Receive receive = owner.operation();
            moveTo(lane);
            Registration registration = owner.registration(lane);
            if (registration != null) {
                use(registration);
            }
            if (!tryReceive(
                    registration != null
                            ? RegisteredTransfer.registeredAddress(receive, offset)
                            : staging(receive.memory()),
                    count)) {
                return false;
            }
            table.reply(CTS, receive, receive.transferLength(), count, tag());
            return true;
        }

        @Override
        protected void onEnded(long received) {
            Receive receive = receiver.operation();
            if (received != length) {
                receive.fault(CompletionStatus.TRANSFER_FAILED);
            } else if (!usesProgramsMemory() && receive.isOnDevice()) {
                peer.deviceCopies().start(receive, at, staging(receive.memory()), length, this::onStored);
                return;
            } else if (!usesProgramsMemory()) {
                receive.land(staging(receive.memory()), at, length);
            }
            onStored();
        }

        private void onStored() {
            releaseBuffers();
            spareInbound.push(this);
            if (peer.isConnected()) {
                receiver.onChunkStored();
            }
        }
    }

    private final class OutboundChunk extends FabricTransfer {
        private Sender sender;
        private long at;
        private long address;
        private long length;
        private long peersTag;

        OutboundChunk(Sender sender) {
            super(channel);
            this.sender = sender;
        }

        void start(Sender owner, Lane lane, long offset, long count, long tag) {
            sender = owner;
            at = offset;
            length = count;
            peersTag = tag;
            moveTo(lane);
            Registration registration = owner.registration(lane);
            if (registration == null) {
                stage();
            } else {
                use(registration);
                send(RegisteredTransfer.registeredAddress(owner.operation(), offset), count, tag);
            }
        }

        @Override
        protected void onEnded(long ignored) {
            releaseBuffers();
            spareOutbound.push(this);
            sender.onChunkSent();
        }

        private void stage() {
            Send send = sender.operation();
            if (!send.canTouchMemory()) {
                send.leaveToOwner(peer.pendingWork(), this::stage);
                return;
            }
            address = staging(send.memory());
            if (send.isOnDevice()) {
                peer.deviceCopies().start(send, at, address, length, this::sendStaged);
            } else {
                send.read(at, address, length);
                sendStaged();
            }
        }

        private void sendStaged() {
            if (peer.isConnected()) {
                send(address, sender.operation().hasFault() ? 0 : length, peersTag);
            } else {
                releaseBuffers();
            }
        }
    }
}
