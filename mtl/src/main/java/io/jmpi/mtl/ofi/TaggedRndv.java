package io.jmpi.mtl.ofi;

import static io.jmpi.btl.ofi.TaggedTransfer.STAGING_BYTES;

import io.jmpi.btl.Channel;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.ofi.OfiChannel;
import io.jmpi.btl.ofi.TaggedTransfer;
import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.mtl.rndv.PipelineRndv;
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
 *        &lt;------ CTS --------    for each chunk, with up to four under way
 *        == tagged message ==&gt;
 * </pre>
 *
 * Buffers that can be registered, on the host or a device, are handed to the provider as they are. Any other is copied
 * through staging buffers. A sender whose buffer is gone answers each CTS with an empty message.
 */
public final class TaggedRndv extends RendezvousProtocol {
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

    /** No more than the {@code FI_OFI_RXM_EAGER_LIMIT} that jmpi sets. */
    private static final long MAX_CHUNK = 1L << 30;

    private static final int MAX_CHUNKS_PER_RECEIVE = 4;
    private static final int MAX_CHUNKS_PER_PEER = 32;
    /** These keep their chunks open for as long as their owners are away, so they must never have them all. */
    private static final int MAX_CONFINED_SENDERS = MAX_CHUNKS_PER_PEER / MAX_CHUNKS_PER_RECEIVE - 1;

    private final OfiChannel channel;
    private final ArrayDeque<Receiver> requesting = new ArrayDeque<>(0);
    private final ArrayDeque<Sender> spareSenders = new ArrayDeque<>(0);
    private final ArrayDeque<Receiver> spareReceivers = new ArrayDeque<>(0);
    private final ArrayDeque<InboundChunk> spareInbound = new ArrayDeque<>(0);
    private final ArrayDeque<OutboundChunk> spareOutbound = new ArrayDeque<>(0);
    private boolean probingSend;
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
        super(ID, peer);
        this.channel = channel;
    }

    /** The protocol's {@link Factory}. */
    public static @Nullable TaggedRndv create(Peer peer, Channel channel) {
        return channel instanceof OfiChannel ofi ? new TaggedRndv(peer, ofi) : null;
    }

    @Override
    protected boolean isReadyFor(Send send) {
        if (!probingSend && !fitsFrame(send.length()) && mustProbe(send)) {
            probingSend = true;
            probe(send, () -> probingSend = false);
        }
        return !probingSend;
    }

    @Override
    protected long advertise(Send send) {
        boolean copyable = send.memory().isCopyable();
        Sender sender = spareSenders.isEmpty() ? new Sender() : spareSenders.pop();
        sender.begin(send, SenderState.AWAITING_CTS);
        if (!fitsFrame(send.length()) || !copyable) {
            sender.registration = RegisteredTransfer.register(send, channel.registrar(), send.length());
        }
        if (sender.registration == null) {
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
        while (openInbound < MAX_CHUNKS_PER_PEER && !requesting.isEmpty()) {
            if (!requesting.element().tryRequestChunk()) {
                peer.retryLater();
                break;
            }
            requested++;
        }
        return requested;
    }

    private static boolean mustProbe(Operation operation) {
        return operation.isStable() && operation.memory().mustProbe();
    }

    /** A mapped file must not be registered. Finding out whether a buffer is one is too slow to do under the lock. */
    private void probe(Operation operation, Runnable then) {
        Memory memory = operation.memory();
        peer.runUnlocked(memory::isMappedFile, then);
    }

    private boolean fitsFrame(long length) {
        return length <= channel.maxFrameLength() - PipelineRndv.FRAGMENT_HEADER;
    }

    private TransferMethod methodOf(Operation operation, @Nullable Registration registration) {
        if (registration == null) {
            return TransferMethod.STAGED;
        }
        if (channel.registrar().usesIpc(operation.memory().location())) {
            return TransferMethod.IPC;
        }
        return switch (registration.method()) {
            case HOST -> TransferMethod.REGISTERED;
            case DMABUF -> TransferMethod.DMABUF;
            case ADDRESS -> TransferMethod.ADDRESS;
            case STAGED -> TransferMethod.STAGED;
        };
    }

    private final class Sender extends RegisteredTransfer<Send, SenderState> {
        private int openChunks;

        void onCts(long length, long tag) {
            Send send = operation();
            long longest = registration != null || send.hasFault() ? remaining() : Math.min(remaining(), STAGING_BYTES);
            ProtocolException.checkRange("the length of a chunk", length, 1, longest);
            if (state() == SenderState.AWAITING_CTS) {
                move(SenderState.AWAITING_CTS, SenderState.SENDING);
                send.setMethod(methodOf(send, registration));
            }
            OutboundChunk chunk = spareOutbound.isEmpty() ? new OutboundChunk(this) : spareOutbound.pop();
            long at = position;
            long address = registration == null ? 0 : registeredAddress();
            position += length;
            openChunks++;
            chunk.start(this, at, address, length, tag);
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
                registration =
                        register(operation(), channel.registrar(), operation().transferLength());
                operation().setMethod(methodOf(operation(), registration));
                requesting.add(this);
                resume();
            }
        }

        boolean tryRequestChunk() {
            boolean unstaged = registration != null && (descriptor & REGISTERED) != 0;
            long limit = unstaged ? Math.min(channel.maxTransferLength(), MAX_CHUNK) : channel.maxStagedLength();
            long length = Math.min(limit, remaining());
            InboundChunk chunk = spareInbound.isEmpty() ? new InboundChunk(this) : spareInbound.pop();
            if (!chunk.tryPost(this, position, length)) {
                spareInbound.push(chunk);
                return false;
            }
            position += length;
            openInbound++;
            if (++openChunks == MAX_CHUNKS_PER_RECEIVE || remaining() == 0) {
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

    private final class InboundChunk extends TaggedTransfer {
        private Receiver receiver;
        private long at;
        private long length;

        InboundChunk(Receiver receiver) {
            super(channel);
            this.receiver = receiver;
        }

        boolean tryPost(Receiver owner, long offset, long count) {
            receiver = owner;
            at = offset;
            length = count;
            Receive receive = owner.operation();
            Registration registration = owner.registration;
            if (registration != null) {
                use(registration);
            }
            if (!tryReceive(registration != null ? owner.registeredAddress() : staging(receive.memory()), count)) {
                return false;
            }
            table.reply(CTS, receive, receive.transferLength(), count, tag());
            return true;
        }

        @Override
        protected void onReceivedOrSent(long received) {
            Receive receive = receiver.operation();
            if (received != length) {
                receive.fault(CompletionStatus.TRANSFER_FAILED);
            } else if (receiver.registration == null && receive.isOnDevice()) {
                peer.deviceCopies().start(receive, at, staging(receive.memory()), length, this::onStored);
                return;
            } else if (receiver.registration == null) {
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

    private final class OutboundChunk extends TaggedTransfer {
        private Sender sender;
        private long at;
        private long address;
        private long length;
        private long peersTag;

        OutboundChunk(Sender sender) {
            super(channel);
            this.sender = sender;
        }

        /** Takes the chunk's address only if the buffer is registered. */
        void start(Sender owner, long offset, long registeredAddress, long count, long tag) {
            sender = owner;
            at = offset;
            length = count;
            peersTag = tag;
            if (owner.registration == null) {
                stage();
            } else {
                use(owner.registration);
                send(registeredAddress, count, tag);
            }
        }

        @Override
        protected void onReceivedOrSent(long ignored) {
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
