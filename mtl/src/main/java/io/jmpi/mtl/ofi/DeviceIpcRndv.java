package io.jmpi.mtl.ofi;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.btl.ofi.FabricTransfer;
import io.jmpi.btl.ofi.Lane;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.btl.ofi.OfiChannel;
import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.ofi.mr.Registration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Moves a payload between two device-only buffers of one host and one vendor through libfabric's shm provider, which
 * has the driver copy it from device to device. That is undefined for unified memory, which is left to the pipeline.
 *
 * <pre>
 * sender                      receiver
 *        ------- RTS -------&gt;
 *        &lt;---- ADDRESS ------    the first time
 *        &lt;------ CTS --------
 *        == tagged message ==&gt;
 *        &lt;------ FIN --------    or the pipeline's CTS, if the copy failed
 * </pre>
 *
 * Only the receiver's attempt shows whether it can open the sender's memory. It cannot where each rank sees only its
 * own GPU, or within one process. The provider may then give the error to the sender alone, and an empty message to
 * the receiver. After one failure, either side leaves all payloads between the two to the pipeline.
 */
final class DeviceIpcRndv extends RendezvousProtocol {
    private static final int ID = 4;
    /** Accepts x bytes, as one message with the tag z. */
    private static final int CTS = ID * FrameLayout.TYPES_PER_PROTOCOL;
    /** The receiver has the whole payload. */
    private static final int FIN = CTS + 1;
    /** Its bytes are the address of the receiver's endpoint. */
    private static final int ADDRESS = CTS + 2;

    /** Up to this, staging takes one copy at each end, and less time than the driver's hand-over. */
    private static final long LONGEST_STAGED = 16 << 10;
    /** How long the receiver may take to fall back once the sender has seen the copy fail. */
    private static final long FALLBACK_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final IpcEndpoint endpoint;
    private final ArrayDeque<Receiver> unposted = new ArrayDeque<>(0);
    private final List<Sender> failed = new ArrayList<>(0);
    private final ArrayDeque<Inbound> spareInbound = new ArrayDeque<>(0);
    private final ArrayDeque<Outbound> spareOutbound = new ArrayDeque<>(0);
    private @Nullable OfiChannel channel;
    private boolean addressSent;
    private boolean unusable;

    private enum SenderState {
        AWAITING_CTS,
        AWAITING_FIN,
        /** The copy has failed here, and the receiver has yet to see that too. */
        AWAITING_FALLBACK,
        ENDED
    }

    private enum ReceiverState {
        AWAITING_ENDPOINT,
        /** The receive is being posted, and the sender has not been asked yet. */
        POSTING,
        RECEIVING
    }

    DeviceIpcRndv(Peer peer, IpcEndpoint endpoint) {
        super(ID, peer);
        this.endpoint = endpoint;
    }

    @Override
    protected boolean isReadyFor(Send send) {
        return !suits(send, send.length()) || !endpoint.isOpening(deviceOf(send));
    }

    /** The descriptor is the number by which libfabric knows the buffer's vendor, which is never zero. */
    @Override
    protected long advertise(Send send) {
        Registration registration = !unusable && suits(send, send.length()) ? register(send, send.length()) : null;
        if (registration == null) {
            return NO_DESCRIPTOR;
        }
        Sender sender = new Sender(deviceOf(send));
        sender.begin(send, SenderState.AWAITING_CTS);
        sender.keep(lane(), registration);
        return deviceOf(send).vendor().iface();
    }

    @Override
    protected boolean tryAccept(Receive receive, long descriptor) {
        if (unusable
                || !suits(receive, receive.transferLength())
                || descriptor != deviceOf(receive).vendor().iface()) {
            return false;
        }
        Receiver receiver = new Receiver();
        receiver.begin(receive, ReceiverState.AWAITING_ENDPOINT);
        unposted.add(receiver);
        postReceives();
        peer.retryLater();
        return true;
    }

    @Override
    protected int minimumLength(int type) {
        return type == ADDRESS ? FrameLayout.BYTES_HEADER : FrameLayout.CONTROL_LENGTH;
    }

    @Override
    protected void onFrame(int type, long frame, int length) {
        switch (type) {
            case CTS -> {
                Sender sender = table.senderOf(frame, Sender.class);
                sender.move(SenderState.AWAITING_CTS, SenderState.AWAITING_FIN);
                table.onCts(frame).setMethod(TransferMethod.IPC);
                (spareOutbound.isEmpty() ? new Outbound(sender) : spareOutbound.pop())
                        .start(sender, FrameLayout.z(frame));
                peer.retryLater();
            }
            case FIN -> table.finish(table.senderOf(frame, Sender.class).operation());
            case ADDRESS -> {
                if (channel == null) {
                    throw new ProtocolException("it sent an address of " + length + " bytes that nobody has asked for");
                }
                channel.learnAddress(FrameLayout.bytes(frame, length));
            }
            default -> throw ProtocolException.unknownType(type);
        }
    }

    @Override
    protected int resume() {
        if (unposted.isEmpty() && failed.isEmpty() && (channel == null || !channel.hasTransfers())) {
            return 0;
        }
        peer.retryLater();
        int work = postReceives() + endpoint.poll();
        failed.removeIf(Sender::isSettled);
        return work;
    }

    @Override
    protected boolean tryDisconnect() {
        return channel == null || channel.tryDisconnect();
    }

    private int postReceives() {
        int posted = 0;
        while (!unposted.isEmpty() && tryPost(unposted.element())) {
            unposted.remove();
            posted++;
        }
        return posted;
    }

    /** Posts a receive or leaves it to the pipeline. Returns false if the endpoint or the device is not ready. */
    private boolean tryPost(Receiver receiver) {
        Receive receive = receiver.operation();
        if (receiver.state() == ReceiverState.AWAITING_ENDPOINT) {
            if (endpoint.isOpening(deviceOf(receive))) {
                return false;
            }
            receiver.move(ReceiverState.AWAITING_ENDPOINT, ReceiverState.POSTING);
            Registration registration = register(receive, receive.transferLength());
            if (registration != null) {
                receiver.keep(lane(), registration);
            }
        }
        if (!receiver.isRegistered() || unusable) {
            table.fallBack(receive);
            return true;
        }
        return (spareInbound.isEmpty() ? new Inbound(receiver) : spareInbound.pop()).tryPost(receiver);
    }

    private static boolean suits(Operation operation, long length) {
        MemoryLocation location = operation.memory().location();
        return length > LONGEST_STAGED
                && location.kind() == MemoryType.DEVICE_ONLY
                && location.isCopyable()
                && operation.memory().range() != null;
    }

    private static Accelerator deviceOf(Operation operation) {
        return operation.memory().location().requireDevice();
    }

    private Lane lane() {
        return Objects.requireNonNull(channel).route.lane(0);
    }

    /** Returns null if the buffer cannot go by IPC. */
    private @Nullable Registration register(Operation operation, long length) {
        OfiBtl btl = endpoint.btl();
        if (btl == null) {
            return null;
        }
        channel = channel == null ? btl.channelForIpc(peer) : channel;
        // The registration is tried in any case, since its failure is what gets logged.
        Registration registration = length > channel.maxTransferLength()
                ? null
                : RegisteredTransfer.register(operation, lane(), 0, length, length);
        if (registration != null
                && !lane().rail.registrar().usesIpc(operation.memory().location())) {
            registration.release();
            return null;
        }
        return registration;
    }

    private final class Sender extends RegisteredTransfer<Send, SenderState> {
        private final Accelerator device;
        private long failedAt;
        private String cause = "";

        Sender(Accelerator device) {
            this.device = device;
        }

        void onCopyFailed(String why) {
            if (state() == SenderState.AWAITING_FIN) {
                move(SenderState.AWAITING_FIN, SenderState.AWAITING_FALLBACK);
                cause = why;
                failedAt = System.nanoTime();
                failed.add(this);
            }
        }

        /** Whether the receiver has seen the failure too, or has been given up for not doing so. */
        boolean isSettled() {
            boolean overdue = state() == SenderState.AWAITING_FALLBACK && System.nanoTime() - failedAt > FALLBACK_NANOS;
            if (overdue) {
                peer.onBroken(cause);
            }
            return overdue || state() == SenderState.ENDED;
        }

        @Override
        protected boolean canGiveWay() {
            return true;
        }

        @Override
        protected void onEnded() {
            move(state(), SenderState.ENDED);
        }
    }

    private static final class Receiver extends RegisteredTransfer<Receive, ReceiverState> {
        @Override
        protected boolean canGiveWay() {
            return true;
        }
    }

    private final class Inbound extends FabricTransfer {
        private Receiver receiver;

        Inbound(Receiver receiver) {
            super(Objects.requireNonNull(channel));
            this.receiver = receiver;
        }

        boolean tryPost(Receiver next) {
            receiver = next;
            Receive receive = next.operation();
            use(Objects.requireNonNull(next.registration(lane())));
            if (!tryReceive(RegisteredTransfer.registeredAddress(receive, 0), receive.transferLength())) {
                spareInbound.push(this);
                return false;
            }
            if (!addressSent) {
                addressSent = true;
                peer.sendBytes(
                        ADDRESS, 0, Objects.requireNonNull(endpoint.btl()).endpointName());
            }
            next.move(ReceiverState.POSTING, ReceiverState.RECEIVING);
            table.reply(CTS, receive, receive.transferLength(), 0, tag());
            return true;
        }

        /** A sender whose buffer is gone sends an empty message, and then reports its failure through the pipeline. */
        @Override
        protected void onEnded(long received) {
            releaseBuffers();
            spareInbound.push(this);
            Receive receive = receiver.operation();
            if (received == receive.transferLength()) {
                receive.setMethod(TransferMethod.IPC);
                table.reply(FIN, receive, 0, 0, 0);
                table.finish(receive);
            } else {
                table.fallBack(receive);
            }
        }

        @Override
        protected void onFailed(String cause) {
            unusable = true;
            endpoint.warnOnce(deviceOf(receiver.operation()), "the copy from " + peer + " failed: " + cause);
            if (receiver.state() == ReceiverState.RECEIVING) {
                onEnded(-1);
            }
        }
    }

    /** Its send ends with the receiver's FIN, which may come before this message has ended. */
    private final class Outbound extends FabricTransfer {
        private Sender sender;

        Outbound(Sender sender) {
            super(Objects.requireNonNull(channel));
            this.sender = sender;
        }

        void start(Sender next, long tag) {
            sender = next;
            Registration registration = next.registration(lane());
            if (registration == null) {
                send(staging(next.operation().memory()), 0, tag);
            } else {
                use(registration);
                send(
                        RegisteredTransfer.registeredAddress(next.operation(), 0),
                        next.operation().transferLength(),
                        tag);
            }
        }

        @Override
        protected void onEnded(long ignored) {
            releaseBuffers();
            spareOutbound.push(this);
        }

        @Override
        protected void onFailed(String cause) {
            unusable = true;
            endpoint.warnOnce(sender.device, "the copy to " + peer + " failed: " + cause);
            sender.onCopyFailed(cause);
        }
    }
}
