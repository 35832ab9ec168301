package io.jmpi.mtl.rndv;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.sm.PeerMemory;
import io.jmpi.btl.sm.SmChannel;
import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.mtl.RndvDescriptor;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.sys.SystemException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;

/**
 * Moves a payload between two ranks of one host in a single copy, half by each where both can reach the other's buffer.
 *
 * <pre>
 * sender                      receiver
 *        ------ OFFER ------&gt;
 *        &lt;----- SHARE -------
 * pushes the second half      pulls the first half
 *        &lt;----- PULLED ------
 *        ------ PUSHED -----&gt;
 * </pre>
 *
 * A receiver exposes only stable memory. A sender exposes any: reading freed memory harms nobody as long as the result
 * is thrown away, so the sender of an unstable buffer holds PUSHED back until it has seen the buffer outlive the pull.
 */
public final class SingleCopyRndv implements RendezvousProtocol {
    /** Below this, a stream's two copies cost less than this route's extra frames. */
    private static final long MIN_LENGTH = 4 << 10;

    /** Below this, waiting for the sender's half costs more than it saves. */
    private static final long MIN_SHARED_LENGTH = 32 << 10;

    /** A copy holds up the collector and the rank's other threads, so a long one is made a step at each poll. */
    private static final long STEP = 4 << 20;

    private static final long CACHE_LINE = 64;

    private final Peer peer;
    private final SmChannel channel;
    private final SharedHeap heap;
    private final CopyMethodTuner times = new CopyMethodTuner();
    private final ArrayDeque<Operation> copies = new ArrayDeque<>(0);

    public SingleCopyRndv(Peer peer, SmChannel channel, SharedHeap heap) {
        this.peer = peer;
        this.channel = channel;
        this.heap = heap;
    }

    @Override
    public long expose(Send send) {
        PeerMemory remote = send.length < MIN_LENGTH ? null : channel.memory();
        if (remote == null) {
            return RndvDescriptor.NONE;
        }
        long exposure = locate(send, remote);
        // The answer may be handled by any thread, so a buffer that obeys only one cannot promise to push.
        if (send.owner() == null) {
            exposure |= remote.canMap() ? RndvDescriptor.PUSHES_MAPPED : 0;
            exposure |= send.hasAddress() && remote.canCopyAcross() ? RndvDescriptor.PUSHES_ADDRESSED : 0;
        }
        return exposure;
    }

    @Override
    public boolean tryAccept(Receive receive) {
        long source = receive.exposure;
        long length = receive.transferLength;
        PeerMemory remote = length < MIN_LENGTH || !receive.canTouchMemory() ? null : channel.memory();
        if (remote == null) {
            return false;
        }
        long target = receive.isStable() ? locate(receive, remote) : RndvDescriptor.NONE;
        boolean pulls = RndvDescriptor.has(source, RndvDescriptor.MAPPED)
                ? remote.canMap()
                : RndvDescriptor.has(source, RndvDescriptor.ADDRESSED)
                        && receive.hasAddress()
                        && remote.canCopyAcross();
        boolean pushes = RndvDescriptor.has(target, RndvDescriptor.MAPPED)
                ? RndvDescriptor.has(source, RndvDescriptor.PUSHES_MAPPED)
                : RndvDescriptor.has(target, RndvDescriptor.ADDRESSED)
                        && RndvDescriptor.has(source, RndvDescriptor.PUSHES_ADDRESSED);
        if (!pulls && !pushes) {
            return false;
        }
        boolean pullsMapped = pulls && RndvDescriptor.has(source, RndvDescriptor.MAPPED);
        boolean pushesMapped = pushes && RndvDescriptor.has(target, RndvDescriptor.MAPPED);
        if (!pullsMapped
                && !pushesMapped
                && remote.ringCompetes()
                && RndvDescriptor.has(source, RndvDescriptor.PUSHES_ADDRESSED)
                && receive.owner() == null) {
            receive.timed = true;
            if (!times.begin(length, System.nanoTime())) {
                return false;
            }
        }
        // The kernel takes longer over half than a mapping takes over the whole.
        boolean shared = pulls && pushes && pullsMapped == pushesMapped && length >= MIN_SHARED_LENGTH;
        long pulled = shared ? (length / 2) & -CACHE_LINE : pullsMapped || (pulls && !pushesMapped) ? length : 0;
        peer.reply(FrameLayout.SHARE, receive, length, pulled, target);
        startShare(receive, 0, pulled);
        return true;
    }

    @Override
    public void onControl(int type, long frame) {
        switch (type) {
            case FrameLayout.SHARE -> onShare(peer.matched(frame), FrameLayout.y(frame), FrameLayout.z(frame));
            case FrameLayout.PULLED -> onPulled(peer.sendOf(frame), FrameLayout.x(frame) == 1);
            case FrameLayout.PUSHED -> onPushed(peer.receiveOf(frame), FrameLayout.x(frame) == 1);
            default -> throw new ProtocolException("it sent a frame of unknown type " + type);
        }
    }

    @Override
    public int resume() {
        Operation operation = copies.poll();
        if (operation == null) {
            return 0;
        }
        advance(operation);
        if (!copies.isEmpty()) {
            peer.retryLater();
        }
        return 1;
    }

    /** Learns that a receive that is {@link Receive#timed} has ended, by this route or as a stream. */
    public void onTimedEnd(Receive receive) {
        times.end(receive.transferLength, System.nanoTime());
    }

    private void onShare(Send send, long pulled, long target) {
        ProtocolException.check(pulled >= 0 && pulled <= send.transferLength, "it split a payload outside its length");
        boolean reachable =
                send.owner() == null && (send.hasAddress() || RndvDescriptor.has(target, RndvDescriptor.MAPPED));
        ProtocolException.check(
                reachable || send.hasFault() || pulled == send.transferLength,
                "it asked for a push that was not offered");
        send.exposure = target;
        send.owesVerdict = !send.isStable() && pulled > 0;
        startShare(send, pulled, send.transferLength);
    }

    /** If the pull failed for want of the sender's buffer, the send fails too. */
    private void onPulled(Send send, boolean succeeded) {
        if (!succeeded) {
            send.checkOwnBuffer();
        }
        endPart(send);
    }

    private void onPushed(Receive receive, boolean succeeded) {
        if (!succeeded) {
            receive.checkOwnBuffer();
            receive.fault(CompletionStatus.TRANSFER_FAILED);
        }
        endPart(receive);
    }

    /** An operation has two parts: its own share of the copy, and the word that the peer's is over. */
    private void startShare(Operation operation, long start, long end) {
        ProtocolException.check(operation.openParts == 0, "it accepted an offer twice");
        operation.path = TransferMethod.DIRECT;
        operation.openParts = 2;
        operation.position = start;
        operation.shareEnd = end;
        advance(operation);
    }

    /** A confined buffer is copied to its end, since the next poll may be another thread's. */
    private void advance(Operation operation) {
        while (operation.position < operation.shareEnd && !operation.hasFault()) {
            long count = Math.min(STEP, operation.shareEnd - operation.position);
            copy(operation, count);
            operation.position += count;
            if (operation.position < operation.shareEnd && operation.owner() == null) {
                copies.add(operation);
                peer.retryLater();
                return;
            }
        }
        if (operation instanceof Receive) {
            peer.reply(FrameLayout.PULLED, operation, operation.hasFault() ? 0 : 1, 0, 0);
        } else if (!((Send) operation).owesVerdict) {
            giveVerdict(operation);
        }
        endPart(operation);
    }

    private void endPart(Operation operation) {
        ProtocolException.check(operation.openParts > 0, "it ended a copy that had not begun");
        if (--operation.openParts > 0) {
            return;
        }
        if (operation instanceof Send send) {
            if (send.owesVerdict) {
                if (!send.memory().isAlive()) {
                    send.fault(CompletionStatus.BUFFER_FREED);
                }
                giveVerdict(send);
            }
            peer.finish(send);
        } else {
            peer.finish((Receive) operation);
        }
    }

    private void giveVerdict(Operation send) {
        peer.reply(FrameLayout.PUSHED, send, send.hasFault() ? 0 : 1, 0, 0);
    }

    private long locate(Operation operation, PeerMemory remote) {
        long offset = operation.memory().offsetIn(heap);
        if (offset != Memory.NOWHERE && remote.canMap()) {
            return RndvDescriptor.MAPPED | (offset + operation.offset());
        }
        return operation.hasAddress() && remote.canCopyAcross()
                ? RndvDescriptor.ADDRESSED | operation.addressAt(0)
                : RndvDescriptor.NONE;
    }

    /** Copies the next bytes between the operation's buffer and the peer's. */
    private void copy(Operation operation, long count) {
        PeerMemory remote = channel.memory();
        if (remote == null || !remote.enter()) {
            operation.fault(CompletionStatus.TRANSFER_FAILED);
            return;
        }
        try {
            copyStep(operation, remote, operation.exposure, operation.position, count);
        } catch (IllegalStateException freed) {
            operation.fault(CompletionStatus.BUFFER_FREED);
        } catch (SystemException unmappable) {
            operation.fault(CompletionStatus.TRANSFER_FAILED);
        } finally {
            remote.leave();
        }
        if (operation.hasFault() && remote.hasEnded()) {
            // This part never ends, so that the operation fails with the news of the death and names it.
            operation.openParts++;
            peer.onBroken("its process has ended");
        }
    }

    private static void copyStep(Operation operation, PeerMemory remote, long exposure, long at, long count) {
        boolean pushing = operation instanceof Send;
        long location = RndvDescriptor.location(exposure) + at;
        if (!RndvDescriptor.has(exposure, RndvDescriptor.MAPPED)) {
            MemorySegment pinned = operation.isStable()
                    ? MemorySegment.NULL
                    : Objects.requireNonNull(operation.memory().segment());
            if (!remote.copyAcross(pushing, operation.addressAt(at), location, count, pinned)) {
                operation.checkOwnBuffer();
                operation.fault(CompletionStatus.TRANSFER_FAILED);
            }
        } else if (pushing) {
            operation.read(at, remote.map(location, count), count);
        } else {
            operation.write(remote.map(location, count), at, count);
        }
    }
}
