package io.jmpi.mtl.rndv;

import io.jmpi.btl.Channel;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.mtl.RndvTransfer;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.sys.NativeMemory;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Moves a payload as fragments through the channel itself. The sender fills frames while the receiver empties earlier
 * ones, so the two copies overlap. It works for any memory on any transport, and so comes last in every list.
 *
 * <pre>
 * sender                      receiver
 *        ------- RTS -------&gt;
 *        &lt;------ CTS --------    with a window
 *        ---- FRAGMENT ... -&gt;
 *        &lt;----- WINDOW ------    until the window covers the payload
 *        ------- FIN -------&gt;    only if the payload is empty or the send has failed
 * </pre>
 *
 * A receiver in host memory opens the whole window at once. A device's copy costs microseconds however short it is, so
 * device memory is staged in buffers of many fragments, and the window bounds how many of those wait for the device.
 */
public final class PipelineRndv extends RendezvousProtocol {
    private static final int ID = 1;
    /** Accepts x bytes, of which the first y may be sent now. */
    private static final int CTS = ID * FrameLayout.TYPES_PER_PROTOCOL;
    /** Holds the recipient's id, padding and then the next bytes of the payload. */
    private static final int FRAGMENT = CTS + 1;
    /** Says that the first x bytes may be sent. */
    private static final int WINDOW = CTS + 2;
    /** Ends an empty payload if x is 1. Otherwise it says that the send has failed or has been withdrawn. */
    private static final int FIN = CTS + 3;

    /** Padded so that in a ring the payload starts on a cache line, where the fastest copies need it. */
    public static final int FRAGMENT_HEADER = 56;

    private static final int MAX_FRAGMENT = 32 << 10;
    private static final int SHORT_PAYLOAD = 4 * MAX_FRAGMENT;
    private static final long DEVICE_WINDOW = 4L * StagingPool.MAX_BYTES;

    private final Channel channel;
    private final int fragmentLength;
    /** Only the first is being sent, so that one staging buffer serves the peer. */
    private final ArrayDeque<Sender> senders = new ArrayDeque<>(0);

    private final ArrayDeque<Sender> spareSenders = new ArrayDeque<>(0);
    private final ArrayDeque<Receiver> spareReceivers = new ArrayDeque<>(0);

    private enum SenderState {
        SENDING,
        /** The device is filling the staging buffer. */
        READING_DEVICE,
        /** The buffer is confined to a thread that is not polling. */
        AWAITING_OWNER,
        /** FIN has been sent, but the id stays in use until the receiver has sent its last WINDOW. */
        AWAITING_LAST_WINDOW
    }

    private enum ReceiverState {
        /** The sender must wait for the device before it may send the whole payload. */
        WINDOW_LIMITED,
        WINDOW_OPEN
    }

    public PipelineRndv(Peer peer, Channel channel) {
        super(ID, peer);
        this.channel = channel;
        this.fragmentLength =
                Math.min(MAX_FRAGMENT, channel.maxFrameLength() - FRAGMENT_HEADER) & -Engine.PIECE_ALIGNMENT;
    }

    /** Even an empty receive waits for the sender, which may have reported its send as withdrawn. */
    @Override
    protected boolean tryAccept(Receive receive, long descriptor) {
        long length = receive.transferLength();
        Receiver receiver = spareReceivers.isEmpty() ? new Receiver() : spareReceivers.pop();
        receiver.onDevice = receive.isOnDevice();
        receiver.window = receiver.onDevice ? Math.min(length, DEVICE_WINDOW) : length;
        receiver.begin(receive, receiver.window < length ? ReceiverState.WINDOW_LIMITED : ReceiverState.WINDOW_OPEN);
        receive.setMethod(receiver.onDevice ? TransferMethod.STAGED : TransferMethod.FRAGMENTS);
        table.reply(CTS, receive, length, receiver.window, 0);
        return true;
    }

    @Override
    protected int minimumLength(int type) {
        return type == FRAGMENT ? FRAGMENT_HEADER : FrameLayout.CONTROL_LENGTH;
    }

    @Override
    protected void onFrame(int type, long frame, int length) {
        switch (type) {
            case CTS -> onCts(table.onCts(frame), FrameLayout.y(frame));
            case FRAGMENT ->
                table.receiverOf(frame, Receiver.class).onFragment(frame + FRAGMENT_HEADER, length - FRAGMENT_HEADER);
            case WINDOW -> table.senderOf(frame, Sender.class).onWindow(FrameLayout.x(frame));
            case FIN -> table.receiverOf(frame, Receiver.class).onFin(FrameLayout.x(frame) == 1);
            default -> throw ProtocolException.unknownType(type);
        }
    }

    @Override
    protected int resume() {
        int work = 0;
        while (peer.isConnected() && !senders.isEmpty() && senders.element().tryStep()) {
            work++;
        }
        return work;
    }

    private void onCts(Send send, long window) {
        ProtocolException.checkRange("the window in a CTS", window, 0, send.transferLength());
        Sender sender = spareSenders.isEmpty() ? new Sender() : spareSenders.pop();
        sender.begin(send, SenderState.SENDING);
        sender.window = window;
        sender.stagedEnd = 0;
        send.setMethod(send.isOnDevice() ? TransferMethod.STAGED : TransferMethod.FRAGMENTS);
        senders.add(sender);
        resume();
    }

    private final class Sender extends RndvTransfer<Send, SenderState> {
        long window;
        // The part of the payload that the staging buffer holds.
        long stagedStart;
        long stagedEnd;
        private @Nullable StagingBuffer staging;

        /** Takes the next step of the first sender in the queue, and returns false if it has to wait. */
        boolean tryStep() {
            Send send = operation();
            if (state() == SenderState.READING_DEVICE) {
                return false;
            }
            if (send.hasFault() || send.transferLength() == 0) {
                table.reply(FIN, send, send.hasFault() ? 0 : 1, 0, 0);
                move(SenderState.SENDING, SenderState.AWAITING_LAST_WINDOW);
                senders.remove();
                onWindow(window);
            } else if (remaining() == 0) {
                senders.remove();
                table.finish(send);
            } else if (!send.canTouchMemory()) {
                move(SenderState.SENDING, SenderState.AWAITING_OWNER);
                senders.remove();
                send.leaveToOwner(peer.pendingWork(), this::onOwnerPolls);
            } else if (send.isOnDevice() && position == stagedEnd) {
                readDevice(send);
            } else {
                return position < window && tryWriteFragment(send);
            }
            return true;
        }

        void onWindow(long end) {
            window = ProtocolException.checkRange(
                    "a window", end, window, operation().transferLength());
            if (state() != SenderState.AWAITING_LAST_WINDOW) {
                resume();
            } else if (window == operation().transferLength()) {
                table.finish(operation());
            }
        }

        @Override
        protected void onEnded() {
            // If the device is still writing to the buffer, the peer is gone, and the pool frees the buffer at the end.
            if (staging != null && state() != SenderState.READING_DEVICE) {
                staging.release();
            }
            staging = null;
            spareSenders.push(this);
        }

        private void onOwnerPolls() {
            move(SenderState.AWAITING_OWNER, SenderState.SENDING);
            senders.add(this);
            resume();
        }

        private void readDevice(Send send) {
            staging = staging == null ? peer.deviceCopies().takeStaging(send, remaining()) : staging;
            if (staging != null) {
                stagedStart = position;
                stagedEnd = position + Math.min(staging.capacity(), remaining());
                move(SenderState.SENDING, SenderState.READING_DEVICE);
                peer.deviceCopies().start(send, position, staging.address(), stagedEnd - position, () -> {
                    move(SenderState.READING_DEVICE, SenderState.SENDING);
                    resume();
                });
            }
        }

        private boolean tryWriteFragment(Send send) {
            // The receiver is idle until the first fragment has been written, which counts in a short payload.
            int longest = send.transferLength() <= SHORT_PAYLOAD
                    ? Math.min(fragmentLength, MAX_FRAGMENT / 2)
                    : fragmentLength;
            int length = (int) Math.min(longest, (staging == null ? window : Math.min(window, stagedEnd)) - position);
            long frame = channel.claim(FRAGMENT_HEADER + length);
            if (frame == Channel.NO_ROOM) {
                peer.retryLater();
                return false;
            }
            if (staging == null) {
                send.read(position, frame + FRAGMENT_HEADER, length);
            } else {
                NativeMemory.copy(staging.address() + position - stagedStart, frame + FRAGMENT_HEADER, length);
            }
            if (!send.hasFault()) {
                FrameLayout.putPrefix(frame, FRAGMENT, send.remoteId());
                channel.commit(FRAGMENT_HEADER + length);
                position += length;
            }
            return true;
        }
    }

    private final class Receiver extends RndvTransfer<Receive, ReceiverState> {
        boolean onDevice;
        long window;
        private @Nullable StagingBuffer staging;
        private long staged;

        void onFragment(long payload, int length) {
            ProtocolException.checkRange(
                    "the length of a fragment", length, 1, Math.min(MAX_FRAGMENT, window - position));
            if (onDevice) {
                stage(payload, length);
            } else {
                operation().land(payload, position, length);
                position += length;
            }
            if (remaining() == 0) {
                table.finish(operation());
            }
        }

        void onFin(boolean succeeded) {
            if (!succeeded || operation().transferLength() > 0) {
                operation().fault(CompletionStatus.TRANSFER_FAILED);
            }
            widenWindow(Long.MAX_VALUE);
            table.finish(operation());
        }

        @Override
        protected void onEnded() {
            if (staging != null) {
                staging.release();
            }
            // Copies to a device may end later, and still refer to this receiver.
            if (!onDevice) {
                spareReceivers.push(this);
            }
        }

        private void stage(long payload, int length) {
            if (staging != null && staged + length > staging.capacity()) {
                writeToDevice(staging);
            }
            StagingBuffer buffer =
                    staging == null ? peer.deviceCopies().takeStaging(operation(), remaining()) : staging;
            position += length;
            if (buffer == null) {
                // The receive has a fault, so the rest of the payload is dropped as fast as it comes.
                widenWindow(Long.MAX_VALUE);
                return;
            }
            NativeMemory.copy(payload, buffer.address() + staged, length);
            staging = buffer;
            staged += length;
            if (position == window) {
                writeToDevice(buffer);
            }
        }

        private void writeToDevice(StagingBuffer buffer) {
            long count = staged;
            staging = null;
            staged = 0;
            peer.deviceCopies().start(operation(), position - count, buffer.address(), count, () -> {
                buffer.release();
                widenWindow(count);
            });
        }

        private void widenWindow(long bytes) {
            if (state() == ReceiverState.WINDOW_LIMITED) {
                long length = operation().transferLength();
                window += Math.min(bytes, length - window);
                table.reply(WINDOW, operation(), window, 0, 0);
                if (window == length) {
                    move(ReceiverState.WINDOW_LIMITED, ReceiverState.WINDOW_OPEN);
                }
            }
        }
    }
}
