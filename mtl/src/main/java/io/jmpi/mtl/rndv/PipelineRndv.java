package io.jmpi.mtl.rndv;

import io.jmpi.btl.Channel;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.PendingWork;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.TransferMethod;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Moves a payload as fragments through the channel itself. The sender fills frames while the receiver empties earlier
 * ones, so the two copies overlap. Works for any memory on any transport.
 */
public final class PipelineRndv {
    private static final int MAX_FRAGMENT = 32 << 10;

    private static final int SHORT_PAYLOAD = 4 * MAX_FRAGMENT;

    private final Peer peer;
    private final Channel channel;
    private final PendingWork agenda;
    private final BounceBuffers bounces;
    private final int fragmentLength;
    private final ArrayDeque<Send> streams = new ArrayDeque<>(0);

    public PipelineRndv(Peer peer, Channel channel, PendingWork agenda, BounceBuffers bounces) {
        this.bounces = bounces;
        this.peer = peer;
        this.channel = channel;
        this.agenda = agenda;
        this.fragmentLength = Math.min(MAX_FRAGMENT, channel.maxFrameLength() - FrameLayout.FRAGMENT_HEADER)
                & -Engine.PIECE_ALIGNMENT;
    }

    /** Even an empty receive waits for the sender, which may have reported its send as withdrawn. */
    public void accept(Receive receive) {
        receive.path = pathOf(receive);
        peer.reply(FrameLayout.STREAM, receive, receive.transferLength, 0, 0);
    }

    public void onAccepted(long frame) {
        Send send = peer.matched(frame);
        send.path = pathOf(send);
        start(send);
    }

    public void onFragment(long frame, int length) {
        Receive receive = peer.receiveOf(frame);
        ProtocolException.check(length <= receive.transferLength - receive.position, "it sent more than it offered");
        BounceBuffer bounce = bounceOf(receive);
        if (bounce == null) {
            receive.land(frame + FrameLayout.FRAGMENT_HEADER, receive.position, length);
        } else {
            ProtocolException.check(length <= MAX_FRAGMENT, "it sent too long a fragment");
            bounce.write(receive, frame + FrameLayout.FRAGMENT_HEADER, length);
        }
        receive.position += length;
        if (receive.position == receive.transferLength) {
            peer.finish(receive);
        }
    }

    public void onEnded(long frame) {
        Receive receive = peer.receiveOf(frame);
        if (FrameLayout.x(frame) != 1 || receive.transferLength > 0) {
            receive.fault(CompletionStatus.TRANSFER_FAILED);
        }
        peer.finish(receive);
    }

    public int resume() {
        int work = 0;
        for (Send send = streams.peek(); send != null; send = streams.peek()) {
            if (send.hasFault() || send.transferLength == 0) {
                peer.reply(FrameLayout.STREAM_ENDED, send, send.hasFault() ? 0 : 1, 0, 0);
                peer.finish(streams.remove());
            } else if (send.position == send.transferLength) {
                peer.finish(streams.remove());
            } else if (!send.canTouchMemory()) {
                leaveToOwner(streams.remove());
            } else if (!tryWriteFragment(send)) {
                peer.retryLater();
                break;
            }
            work++;
        }
        return work;
    }

    private void start(Send send) {
        streams.add(send);
        resume();
    }

    private @Nullable BounceBuffer bounceOf(Operation operation) {
        return operation.transferLength > fragmentLength ? bounces.of(operation) : null;
    }

    private static TransferMethod pathOf(Operation operation) {
        return operation.memory().isOnDevice() ? TransferMethod.STAGED : TransferMethod.FRAGMENTS;
    }

    private void leaveToOwner(Send send) {
        agenda.leaveToOwner(send, () -> start(send));
    }

    private boolean tryWriteFragment(Send send) {
        // The receiver is idle until the first fragment has been written, which counts in a short payload.
        int longest =
                send.transferLength <= SHORT_PAYLOAD ? Math.min(fragmentLength, MAX_FRAGMENT / 2) : fragmentLength;
        int length = (int) Math.min(longest, send.transferLength - send.position);
        long frame = channel.claim(FrameLayout.FRAGMENT_HEADER + length);
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        BounceBuffer bounce = bounceOf(send);
        if (bounce == null) {
            send.read(send.position, frame + FrameLayout.FRAGMENT_HEADER, length);
        } else {
            bounce.read(send, frame + FrameLayout.FRAGMENT_HEADER, length);
        }
        if (!send.hasFault()) {
            FrameLayout.putFragment(frame, send.remoteHandle);
            channel.commit(FrameLayout.FRAGMENT_HEADER + length);
            send.position += length;
        }
        return true;
    }
}
