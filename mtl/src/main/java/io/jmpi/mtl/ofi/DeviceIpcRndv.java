package io.jmpi.mtl.ofi;

import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.btl.ofi.OfiChannel;
import io.jmpi.btl.ofi.TaggedTransfer;
import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.mtl.RndvDescriptor;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.mtl.rndv.PipelineRndv;
import io.jmpi.mtl.rndv.SingleCopyRndv;
import io.jmpi.ofi.mr.Registration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Moves a payload between two device-only buffers of one host and one vendor through libfabric's shm provider, which
 * has the driver copy it from device to device. That is undefined for unified memory, which like everything else is
 * left to the {@link SingleCopyRndv} or a stream.
 *
 * <pre>
 * sender                      receiver
 *        ------ OFFER ------&gt;
 *        &lt;--- IPC_ADDRESS ---    the first time
 *        &lt;----- GRANT -------
 *        == tagged message ==&gt;
 *        &lt;----- TAKEN -------    or STREAM, if the copy failed
 * </pre>
 *
 * Only the receiver's attempt shows whether it can open the sender's memory, which it cannot where each rank sees only
 * its own GPU. After one failure it takes all of this peer's payloads as streams.
 */
public final class DeviceIpcRndv implements RendezvousProtocol {
    /** Up to this, staging takes one copy at each end, and less time than the driver's hand-over. */
    private static final long LONGEST_STAGED = 16 << 10;

    /** How long the receiver may take to ask for a stream once the sender has seen the copy fail. */
    private static final long VERDICT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final Peer peer;
    private final SingleCopyRndv direct;
    private final PipelineRndv stream;
    private final IpcEndpoint port;
    private final List<Outbound> failed = new ArrayList<>(0);
    private final ArrayDeque<Inbound> spareInbound = new ArrayDeque<>(0);
    private final ArrayDeque<Outbound> spareOutbound = new ArrayDeque<>(0);
    private @Nullable OfiBtl btl;
    private @Nullable OfiChannel channel;
    private boolean introduced;
    private boolean unusable;

    public DeviceIpcRndv(Peer peer, SingleCopyRndv direct, PipelineRndv stream, IpcEndpoint port) {
        this.peer = peer;
        this.direct = direct;
        this.stream = stream;
        this.port = port;
    }

    @Override
    public long expose(Send send) {
        return tryRegister(send, send.length) ? RndvDescriptor.REGISTERED | ifaceOf(send) : direct.expose(send);
    }

    @Override
    public boolean tryAccept(Receive receive) {
        if (!RndvDescriptor.has(receive.exposure, RndvDescriptor.REGISTERED)) {
            return direct.tryAccept(receive);
        }
        if (unusable
                || !receive.memory().isOnDevice()
                || RndvDescriptor.location(receive.exposure) != ifaceOf(receive)
                || !tryRegister(receive, receive.transferLength)) {
            return false;
        }
        Inbound inbound = spareInbound.isEmpty() ? new Inbound(receive) : spareInbound.pop();
        return inbound.tryGrant(receive);
    }

    @Override
    public void onControl(int type, long frame) {
        switch (type) {
            case FrameLayout.GRANT -> {
                ProtocolException.check(channel != null, "it asked for a payload that was not offered");
                Send send = peer.matched(frame);
                (spareOutbound.isEmpty() ? new Outbound(send) : spareOutbound.pop()).start(send, FrameLayout.z(frame));
            }
            case FrameLayout.TAKEN -> peer.finish(peer.sendOf(frame));
            default -> direct.onControl(type, frame);
        }
    }

    public void onAddress(byte[] address) {
        ProtocolException.check(channel != null, "it sent an address that nobody needs");
        channel().learnAddress(address);
    }

    @Override
    public int resume() {
        int work = direct.resume();
        if (channel != null && (channel.hasTransfers() || !failed.isEmpty())) {
            work += port.poll();
            failed.removeIf(Outbound::isSettled);
            peer.retryLater();
        }
        return work;
    }

    public void disconnect() {
        if (channel != null) {
            channel.disconnect();
        }
    }

    private boolean tryRegister(Operation operation, long length) {
        MemoryLocation location = operation.memory().location();
        if (length <= LONGEST_STAGED || location.kind() != MemoryType.DEVICE_ONLY || !location.isCopyable()) {
            return false;
        }
        OfiBtl open = port.open(location.requireDevice());
        if (open == null) {
            return false;
        }
        if (channel == null) {
            btl = open;
            channel = open.channelForIpc(peer);
        }
        // A registration is tried in any case, since its failure is what gets logged.
        return length <= channel().maxTransferLength()
                && operation.tryRegister(open.registrar(), length)
                && open.registrar().usesIpc(location);
    }

    private OfiChannel channel() {
        return Objects.requireNonNull(channel);
    }

    private static long ifaceOf(Operation operation) {
        return operation.memory().location().requireDevice().vendor().iface();
    }

    private final class Inbound extends TaggedTransfer {
        private Receive receive;
        private boolean granted;

        Inbound(Receive receive) {
            super(channel());
            this.receive = receive;
        }

        boolean tryGrant(Receive next) {
            receive = next;
            granted = false;
            use(Objects.requireNonNull(next.registration));
            if (!tryReceive(next.registeredAddressAt(0), next.transferLength)) {
                spareInbound.push(this);
                return false;
            }
            if (!introduced) {
                introduced = true;
                peer.outlet.ipcAddress(Objects.requireNonNull(btl).endpointName());
            }
            granted = true;
            peer.reply(FrameLayout.GRANT, next, next.transferLength, next.transferLength, tag());
            peer.retryLater();
            return true;
        }

        /** A sender whose buffer is gone sends nothing, and says so when it is asked for a stream. */
        @Override
        protected void onReceivedOrSent(long received) {
            releaseBuffers();
            spareInbound.push(this);
            if (received == receive.transferLength) {
                receive.path = TransferMethod.IPC;
                peer.reply(FrameLayout.TAKEN, receive, 0, 0, 0);
                peer.finish(receive);
            } else {
                stream.accept(receive);
            }
        }

        @Override
        protected void onFailed(String cause) {
            unusable = true;
            port.giveUp(receive.memory().location().requireDevice(), "the copy from " + peer + " failed: " + cause);
            if (granted) {
                onReceivedOrSent(-1);
            }
        }
    }

    /** Its send ends with the receiver's verdict, and may have ended before this does. */
    private final class Outbound extends TaggedTransfer {
        private Send send;
        private int handle;
        private long failedAt;
        private String cause = "";

        Outbound(Send send) {
            super(channel());
            this.send = send;
        }

        void start(Send next, long tag) {
            send = next;
            handle = next.handle;
            next.path = TransferMethod.IPC;
            Registration registration = next.registration;
            if (registration == null) {
                send(staging(next.memory()), 0, tag);
            } else {
                use(registration);
                send(next.registeredAddressAt(0), next.transferLength, tag);
            }
            peer.retryLater();
        }

        /** Whether the receiver has seen the failure too, or has been given up for not doing so. */
        boolean isSettled() {
            boolean waiting = !send.isDone() && send.handle == handle && send.path == TransferMethod.IPC;
            if (waiting && System.nanoTime() - failedAt > VERDICT_NANOS) {
                super.onFailed(cause);
                return true;
            }
            return !waiting;
        }

        @Override
        protected void onReceivedOrSent(long ignored) {
            releaseBuffers();
            spareOutbound.push(this);
        }

        @Override
        protected void onFailed(String why) {
            cause = why;
            failedAt = System.nanoTime();
            failed.add(this);
        }
    }
}
