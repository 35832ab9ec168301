package io.jmpi.mtl.rndv;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SharedHeap;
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
import io.jmpi.sys.SystemException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Objects;

/**
 * Moves a payload between the host memories of two ranks on one host in a single copy. Where both can reach the other's
 * buffer, each copies half.
 *
 * <pre>
 * sender                      receiver
 *        ------- RTS -------&gt;
 *        &lt;------ CTS --------
 * pushes the second half      pulls the first half
 *        &lt;--- PULL_FIN ------
 *        ---- PUSH_FIN -----&gt;
 * </pre>
 *
 * A receiver advertises only stable memory. A sender advertises any, since reading freed memory harms nobody as long as
 * the result is thrown away. So the sender of an unstable buffer holds PUSH_FIN back until the pull is over, and then
 * reports whether the buffer is still alive.
 */
public final class SingleCopyRndv extends RendezvousProtocol {
    private static final int ID = 2;
    /** Accepts x bytes. The receiver copies the first y, and the sender copies the rest to the descriptor z. */
    private static final int CTS = ID * FrameLayout.TYPES_PER_PROTOCOL;
    /** The receiver's share is over, and has succeeded if x is 1. */
    private static final int PULL_FIN = CTS + 1;
    /** The sender's share is over, and the whole payload is good if x is 1. */
    private static final int PUSH_FIN = CTS + 2;

    // A descriptor has these flags above a location.
    /** The location is an offset in its owner's shared heap. */
    private static final long MAPPED = 1L << 56;
    /** The location is an address in its owner's process. */
    private static final long ADDRESSED = 1L << 57;
    /** The sender can write to a MAPPED buffer. */
    private static final long PUSHES_MAPPED = 1L << 58;
    /** The sender can write to an ADDRESSED buffer. */
    private static final long PUSHES_ADDRESSED = 1L << 59;

    /** Below this, the pipeline's two copies cost less than this protocol's extra frames. */
    private static final long MIN_LENGTH = 4 << 10;
    /** Below this, waiting for the sender's half costs more than it saves. */
    private static final long MIN_SHARED_LENGTH = 32 << 10;
    /** A copy holds up the collector and the rank's other threads, so a long one is made a step at each poll. */
    private static final long STEP = 4 << 20;

    private static final long CACHE_LINE = 64;

    private final SmChannel channel;
    private final SharedHeap heap;
    private final CopyMethodTuner tuner = new CopyMethodTuner();
    /** The ids of the receives whose end the tuner must hear of, whichever protocol fills them. */
    private final BitSet timed = new BitSet();

    private final ArrayDeque<Share<?>> copying = new ArrayDeque<>(0);
    private final ArrayDeque<Pull> sparePulls = new ArrayDeque<>(0);
    private final ArrayDeque<Push> sparePushes = new ArrayDeque<>(0);

    private enum State {
        /** Both sides are copying their shares. */
        COPYING,
        /** The peer's share is over, and this side is still copying. */
        COPYING_ALONE,
        /** This side's share is over. */
        AWAITING_FIN,
        /** The peer's process has ended. The operation fails when the news of that comes, and so names its cause. */
        PEER_ENDED
    }

    private SingleCopyRndv(Peer peer, SmChannel channel, SharedHeap heap) {
        super(ID, peer);
        this.channel = channel;
        this.heap = heap;
    }

    /** Takes the memory that this rank's peers on the same host can map. */
    public static Factory factory(SharedHeap heap) {
        return (peer, channel) -> channel instanceof SmChannel sm ? new SingleCopyRndv(peer, sm, heap) : null;
    }

    @Override
    protected long advertise(Send send) {
        SmPeer remote = send.length() < MIN_LENGTH || send.isOnDevice() ? null : channel.memory();
        if (remote == null) {
            return NO_DESCRIPTOR;
        }
        long descriptor = locate(send, remote);
        // Any thread may handle the CTS, so a buffer that only one can touch cannot promise to push.
        if (!send.isConfined()) {
            descriptor |= remote.canMap() ? PUSHES_MAPPED : 0;
            descriptor |= send.hasAddress() && remote.canCopyAcross() ? PUSHES_ADDRESSED : 0;
        }
        return descriptor;
    }

    @Override
    protected boolean tryAccept(Receive receive, long source) {
        long length = receive.transferLength();
        SmPeer remote =
                length < MIN_LENGTH || !receive.canTouchMemory() || receive.isOnDevice() ? null : channel.memory();
        if (remote == null) {
            return false;
        }
        long target = receive.isStable() ? locate(receive, remote) : NO_DESCRIPTOR;
        boolean pullsMapped = has(source, MAPPED) && remote.canMap();
        boolean pushesMapped = has(target, MAPPED) && has(source, PUSHES_MAPPED);
        boolean pulls = pullsMapped || (has(source, ADDRESSED) && receive.hasAddress() && remote.canCopyAcross());
        boolean pushes = pushesMapped || (has(target, ADDRESSED) && has(source, PUSHES_ADDRESSED));
        if (!pulls && !pushes) {
            return false;
        }
        boolean byKernel = !pullsMapped && !pushesMapped;
        if (byKernel && remote.ringCompetes() && has(source, PUSHES_ADDRESSED) && !receive.isConfined()) {
            timed.set(receive.id());
            if (!tuner.begin(length, System.nanoTime())) {
                return false;
            }
        }
        // The kernel takes longer over half than a mapping takes over the whole.
        boolean shared = pulls && pushes && pullsMapped == pushesMapped && length >= MIN_SHARED_LENGTH;
        long pulled = shared ? (length / 2) & -CACHE_LINE : pullsMapped || (pulls && !pushesMapped) ? length : 0;
        table.reply(CTS, receive, length, pulled, target);
        (sparePulls.isEmpty() ? new Pull() : sparePulls.pop()).start(receive, source, 0, pulled);
        return true;
    }

    @Override
    protected void onFrame(int type, long frame, int length) {
        switch (type) {
            case CTS -> onCts(table.onCts(frame), FrameLayout.y(frame), FrameLayout.z(frame));
            case PULL_FIN -> table.senderOf(frame, Push.class).onFin(FrameLayout.x(frame) == 1);
            case PUSH_FIN -> table.receiverOf(frame, Pull.class).onFin(FrameLayout.x(frame) == 1);
            default -> throw ProtocolException.unknownType(type);
        }
    }

    @Override
    protected int resume() {
        Share<?> share = copying.poll();
        if (share == null) {
            return 0;
        }
        share.advance();
        if (!copying.isEmpty()) {
            peer.retryLater();
        }
        return 1;
    }

    @Override
    protected void onReceived(Receive receive) {
        if (timed.get(receive.id())) {
            timed.clear(receive.id());
            tuner.end(receive.transferLength(), System.nanoTime());
        }
    }

    private void onCts(Send send, long pulled, long target) {
        boolean canPush = send.hasFault()
                || (!send.isConfined() && !send.isOnDevice() && (send.hasAddress() || has(target, MAPPED)));
        long length = send.transferLength();
        ProtocolException.checkRange("the receiver's share of a copy", pulled, canPush ? 0 : length, length);
        Push push = sparePushes.isEmpty() ? new Push() : sparePushes.pop();
        push.holdsFinBack = !send.isStable() && pulled > 0;
        push.start(send, target, pulled, length);
    }

    private long locate(Operation operation, SmPeer remote) {
        long offset = operation.memory().offsetIn(heap);
        if (offset != Memory.NOWHERE && remote.canMap()) {
            return MAPPED | (offset + operation.offset());
        }
        return operation.hasAddress() && remote.canCopyAcross() ? ADDRESSED | operation.addressAt(0) : NO_DESCRIPTOR;
    }

    private static boolean has(long descriptor, long flag) {
        return (descriptor & flag) != 0;
    }

    /** One side's share of the copy. */
    private abstract class Share<O extends Operation> extends RndvTransfer<O, State> {
        private long remoteDescriptor;
        private long end;

        /** Learns that this side's share is over. */
        abstract void onCopied();

        /** Ends the operation, since both shares are over. */
        void finish() {
            table.finish(operation());
        }

        final void start(O operation, long descriptor, long from, long to) {
            begin(operation, State.COPYING);
            operation.setMethod(TransferMethod.DIRECT);
            remoteDescriptor = descriptor;
            position = from;
            end = to;
            advance();
        }

        /** A confined buffer is copied to its end, since the next poll may be another thread's. */
        final void advance() {
            while (position < end && !operation().hasFault()) {
                long count = Math.min(STEP, end - position);
                copy(count);
                position += count;
                if (position < end && !operation().isConfined()) {
                    copying.add(this);
                    peer.retryLater();
                    return;
                }
            }
            onCopied();
            if (state() == State.COPYING) {
                move(State.COPYING, State.AWAITING_FIN);
            } else if (state() == State.COPYING_ALONE) {
                finish();
            }
        }

        /** If the peer's copy has failed because of this side's buffer, this side's operation says so. */
        void onFin(boolean succeeded) {
            if (!succeeded) {
                checkOwnBuffer();
            }
            if (state() == State.AWAITING_FIN) {
                finish();
            } else if (state() != State.PEER_ENDED) {
                move(State.COPYING, State.COPYING_ALONE);
            }
        }

        final void sendFin(int type) {
            table.reply(type, operation(), operation().hasFault() ? 0 : 1, 0, 0);
        }

        /**
         * Gives the operation a fault if its buffer is gone. A file is cut short from its end, so the last byte tells.
         */
        final void checkOwnBuffer() {
            O operation = operation();
            if (!operation.memory().isAlive()) {
                operation.fault(CompletionStatus.BUFFER_FREED);
            } else if (operation.hasAddress() && operation.transferLength() > 0 && operation.canTouchMemory()) {
                try (Arena arena = Arena.ofConfined()) {
                    operation.read(
                            operation.transferLength() - 1, arena.allocate(1).address(), 1);
                }
            }
        }

        private void copy(long count) {
            O operation = operation();
            SmPeer remote = channel.memory();
            if (remote == null || !remote.enter()) {
                operation.fault(CompletionStatus.TRANSFER_FAILED);
                return;
            }
            try {
                copyEntered(operation, remote, count);
            } catch (IllegalStateException freed) {
                operation.fault(CompletionStatus.BUFFER_FREED);
            } catch (SystemException unmappable) {
                operation.fault(CompletionStatus.TRANSFER_FAILED);
            } finally {
                remote.leave();
            }
            if (operation.hasFault() && remote.hasEnded()) {
                move(state(), State.PEER_ENDED);
                peer.onBroken("its process has ended");
            }
        }

        private void copyEntered(O operation, SmPeer remote, long count) {
            boolean pushing = operation instanceof Send;
            long location = (remoteDescriptor & (MAPPED - 1)) + position;
            if (!has(remoteDescriptor, MAPPED)) {
                MemorySegment pinned = operation.isStable()
                        ? MemorySegment.NULL
                        : Objects.requireNonNull(operation.memory().segment());
                if (!remote.copyAcross(pushing, operation.addressAt(position), location, count, pinned)) {
                    checkOwnBuffer();
                    operation.fault(CompletionStatus.TRANSFER_FAILED);
                }
            } else if (pushing) {
                operation.read(position, remote.map(location, count), count);
            } else {
                operation.write(remote.map(location, count), position, count);
            }
        }
    }

    private final class Pull extends Share<Receive> {
        @Override
        void onCopied() {
            sendFin(PULL_FIN);
        }

        @Override
        void onFin(boolean succeeded) {
            if (!succeeded) {
                checkOwnBuffer();
                operation().fault(CompletionStatus.TRANSFER_FAILED);
            }
            super.onFin(true);
        }

        @Override
        protected void onEnded() {
            sparePulls.push(this);
        }
    }

    private final class Push extends Share<Send> {
        boolean holdsFinBack;

        @Override
        void onCopied() {
            if (!holdsFinBack) {
                sendFin(PUSH_FIN);
            }
        }

        @Override
        void finish() {
            if (holdsFinBack) {
                if (!operation().memory().isAlive()) {
                    operation().fault(CompletionStatus.BUFFER_FREED);
                }
                sendFin(PUSH_FIN);
            }
            super.finish();
        }

        @Override
        protected void onEnded() {
            sparePushes.push(this);
        }
    }
}
