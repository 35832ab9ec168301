package io.jmpi.mtl.ipc;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.sm.SmChannel;
import io.jmpi.btl.sm.SmPeer;
import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.mtl.RndvTransfer;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.mtl.ipc.DeviceSharing.Mapping;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Moves a payload between two device-only buffers of one host and one vendor. The receiver opens the sender's memory,
 * and its device reads the whole payload where it lies.
 *
 * <pre>
 * sender                      receiver
 *        -- RTS with a key -&gt;   opens the memory
 *        &lt;------ CTS --------   or the pipeline's CTS, if it cannot
 *        ----- CONFIRM -----&gt;   reads
 *        &lt;------ FIN --------
 * </pre>
 *
 * Until it has the CTS, a sender may withdraw and reuse its buffer, and CONFIRM says whether it has. Memory that
 * another process has exported stays mapped whatever its owner does, so the read overlaps with those two frames. Within
 * one process it waits for them. After the read, the receiver checks that the sender has neither stopped nor died.
 */
final class IpcRndv extends RendezvousProtocol {
    private static final int ID = 4;

    /** Accepts x bytes. */
    private static final int CTS = ID * FrameLayout.TYPES_PER_PROTOCOL;

    /** If x is 1, the buffer holds the payload until FIN. Otherwise the send has failed or has been withdrawn. */
    private static final int CONFIRM = CTS + 1;

    /** The receiver reads no more. */
    private static final int FIN = CTS + 2;

    /** Its bytes name an export whose memory is going. */
    static final int CLOSE = CTS + 3;

    /** Answers a CLOSE, with the same bytes. */
    static final int CLOSED = CTS + 4;

    /** Up to this, staging takes one copy at each end, and far less time than opening a handle. */
    private static final long LONGEST_STAGED = 16 << 10;

    private final SmChannel channel;
    private final RankSharing sharing;
    private final PeerLink link;

    /** The key of the send that {@link #isReadyFor} has last been asked about, if it has one. */
    private byte @Nullable [] key;

    private boolean exporting;

    /** The last buffer that the driver did not know. */
    private @Nullable BufferRange unknown;

    private enum SenderState {
        AWAITING_FIN
    }

    private enum ReceiverState {
        OPENING,
        /** The read starts with CONFIRM. */
        AWAITING_CONFIRM,
        READING_UNCONFIRMED,
        READING,
        /** The read is over, but does not count yet. */
        READ_UNCONFIRMED,
        /** The peer has stopped or died. The receive fails when the news of that comes, and so names its cause. */
        PEER_ENDED,
        ENDED
    }

    IpcRndv(Peer peer, SmChannel channel, RankSharing sharing, PeerLink link) {
        super(ID, peer);
        this.channel = channel;
        this.sharing = sharing;
        this.link = link;
    }

    @Override
    protected boolean isReadyFor(Send send) {
        key = null;
        return !suits(send, send.length()) || tryFindKey(send);
    }

    /** The descriptor is the number by which libfabric knows the buffer's vendor, which is never zero. */
    @Override
    protected long advertise(Send send) {
        return key == null ? NO_DESCRIPTOR : deviceOf(send).vendor().iface();
    }

    @Override
    protected int longestRtsPayload() {
        return DeviceSharing.KEY_BYTES;
    }

    @Override
    protected int putRtsPayload(long address) {
        NativeMemory.copy(MemorySegment.ofArray(Objects.requireNonNull(key)), 0, address, DeviceSharing.KEY_BYTES);
        return DeviceSharing.KEY_BYTES;
    }

    @Override
    protected boolean tryAccept(Receive receive, long descriptor) {
        if (descriptor == NO_DESCRIPTOR
                || !suits(receive, receive.transferLength())
                || descriptor != deviceOf(receive).vendor().iface()) {
            return false;
        }
        new Receiver().begin(receive, ReceiverState.OPENING);
        return true;
    }

    @Override
    protected void onRtsPayload(Receive receive, long payload, int length) {
        ProtocolException.checkRange("the length of a key", length, DeviceSharing.KEY_BYTES, DeviceSharing.KEY_BYTES);
        IpcKey sent = IpcKey.decode(NativeMemory.view(payload, length).toArray(ValueLayout.JAVA_BYTE));
        ProtocolException.checkRange("the offset in a key", sent.offset(), 0, sent.length() - receive.transferLength());
        table.receiverOf(receive, Receiver.class).open(sent);
    }

    @Override
    protected int minimumLength(int type) {
        return type >= CLOSE ? FrameLayout.BYTES_HEADER + PeerLink.NAME_BYTES : FrameLayout.CONTROL_LENGTH;
    }

    @Override
    protected void onFrame(int type, long frame, int length) {
        switch (type) {
            case CTS -> onCts(table.onCts(frame));
            case CONFIRM -> table.receiverOf(frame, Receiver.class).onConfirm(FrameLayout.x(frame) == 1);
            case FIN -> table.finish(table.senderOf(frame, Sender.class).operation());
            case CLOSE -> link.onAskedToClose(FrameLayout.bytes(frame, length));
            case CLOSED -> link.onClosedByPeer(FrameLayout.bytes(frame, length));
            default -> throw ProtocolException.unknownType(type);
        }
    }

    @Override
    protected int resume() {
        return 0;
    }

    @Override
    protected boolean tryDisconnect() {
        link.close();
        return true;
    }

    /** Returns false while the send has to wait for its data or its export. */
    private boolean tryFindKey(Send send) {
        BufferRange range = Objects.requireNonNull(send.memory().range());
        if (range.equals(unknown)) {
            return true;
        }
        if (exporting || !send.hasProgramsCopiesEnded()) {
            return false;
        }
        Accelerator device = deviceOf(send);
        long address = range.address() + send.offset();
        long length = send.length();
        Export export = Exports.OF_PROCESS.find(device, address, length);
        if (export != null) {
            key = sharing.share(export, link) ? export.keyAt(address) : null;
            return true;
        }
        exporting = true;
        boolean[] known = new boolean[1];
        peer.runUnlocked(() -> known[0] = sharing.export(device, address, length) != null, () -> {
            exporting = false;
            unknown = known[0] ? unknown : range;
            peer.retryLater();
        });
        return false;
    }

    private void onCts(Send send) {
        new Sender().begin(send, SenderState.AWAITING_FIN);
        send.setMethod(TransferMethod.IPC);
        checkBuffer(send);
        table.reply(CONFIRM, send, send.hasFault() ? 0 : 1, 0, 0);
    }

    private static void checkBuffer(Operation operation) {
        if (!operation.hasFault() && !RankSharing.canShare(operation.memory())) {
            operation.fault(CompletionStatus.BUFFER_FREED);
        }
    }

    private static boolean suits(Operation operation, long length) {
        return length > LONGEST_STAGED && !operation.hasFault() && RankSharing.canShare(operation.memory());
    }

    private static Accelerator deviceOf(Operation operation) {
        return operation.memory().location().requireDevice();
    }

    private static final class Sender extends RndvTransfer<Send, SenderState> {}

    private final class Receiver extends RndvTransfer<Receive, ReceiverState> {
        /** Null except between the opening and the start of the read. */
        private @Nullable Mapping mapping;

        void open(IpcKey sent) {
            Accelerator reader = deviceOf(operation());
            Mapping known = OpenedHandles.OF_PROCESS.find(link, sent, reader);
            if (known != null || link.hasRefused(sent, reader)) {
                onOpened(sent, known);
                return;
            }
            @Nullable Mapping[] opened = new Mapping[1];
            peer.runUnlocked(() -> opened[0] = sharing.open(link, sent, reader), () -> onOpened(sent, opened[0]));
        }

        void onConfirm(boolean intact) {
            if (!intact) {
                operation().fault(CompletionStatus.TRANSFER_FAILED);
            }
            if (state() == ReceiverState.AWAITING_CONFIRM) {
                read(ReceiverState.READING);
            } else if (state() == ReceiverState.READ_UNCONFIRMED) {
                finish();
            } else {
                move(ReceiverState.READING_UNCONFIRMED, ReceiverState.READING);
            }
        }

        @Override
        protected boolean canGiveWay() {
            return state() == ReceiverState.OPENING;
        }

        @Override
        protected void onEnded() {
            move(state(), ReceiverState.ENDED);
            if (mapping != null) {
                mapping.release();
                mapping = null;
            }
        }

        private void onOpened(IpcKey sent, @Nullable Mapping opened) {
            if (isAbandoned()) {
                if (opened != null) {
                    opened.release();
                }
            } else if (opened == null) {
                table.fallBack(operation());
            } else {
                mapping = opened;
                operation().setMethod(TransferMethod.IPC);
                table.reply(CTS, operation(), operation().transferLength(), 0, 0);
                move(ReceiverState.OPENING, ReceiverState.AWAITING_CONFIRM);
                if (!sent.isOfThisProcess()) {
                    read(ReceiverState.READING_UNCONFIRMED);
                }
            }
        }

        private void read(ReceiverState reading) {
            Mapping source = Objects.requireNonNull(mapping);
            mapping = null;
            move(ReceiverState.AWAITING_CONFIRM, reading);
            checkBuffer(operation());
            peer.deviceCopies().startFromDevice(operation(), source.address(), () -> {
                source.release();
                if (!isAbandoned()) {
                    onRead();
                }
            });
        }

        private void onRead() {
            if (state() == ReceiverState.READING) {
                finish();
            } else {
                move(ReceiverState.READING_UNCONFIRMED, ReceiverState.READ_UNCONFIRMED);
            }
        }

        /** A sender that stops, or gives up on this rank, takes its buffers back before its program may reuse them. */
        private void finish() {
            SmPeer remote = channel.memory();
            if (remote == null || remote.hasEnded()) {
                move(state(), ReceiverState.PEER_ENDED);
                peer.onBroken("it has stopped, or its process has ended");
                return;
            }
            if (remote.enter()) {
                remote.leave();
            } else {
                operation().fault(CompletionStatus.TRANSFER_FAILED);
            }
            table.reply(FIN, operation(), 0, 0, 0);
            table.finish(operation());
        }

        /** While the peer is being disconnected, the receive only waits to be failed with the others. */
        private boolean isAbandoned() {
            return state() == ReceiverState.ENDED || !peer.isConnected();
        }
    }
}
