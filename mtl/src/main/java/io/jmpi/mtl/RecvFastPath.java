package io.jmpi.mtl;

import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.memory.Memory;
import io.jmpi.mtl.progress.EngineLock;
import io.jmpi.mtl.progress.PendingWork;
import io.jmpi.mtl.progress.Progress;
import io.jmpi.sys.DontInline;

/**
 * The short way for the commonest receive: a blocking one, from a named peer, whose message is the next that the peer
 * sends. It watches that peer's {@link FrameCursor} and copies straight out of the frame, with no operation to post,
 * match and complete. Anything else is left untouched for the general path, so it never matches differently.
 *
 * <p>A nonblocking receive does not come here. In a stream it would catch up with its sender, and then take each cache
 * line from it before that is written.
 */
final class RecvFastPath {
    /** What {@link #tryReceive} returns if the peer's next frame has yet to arrive. */
    private static final long NOT_YET = -2;

    /** A few microseconds, which is longer than a round trip. */
    private static final int FIRST_ATTEMPTS = 128;

    private static final int ATTEMPTS_PER_ROUND = 32;

    // So that one peer cannot starve the others, whether it sends or not. These are powers of two.
    private static final int RECEIVES_PER_POLL = 32;
    private static final int ROUNDS_PER_POLL = 8;

    private final EngineLock lock;
    private final PeerTable peers;
    private final Matcher matcher;
    private final PendingWork pendingWork;
    private final Progress progress;
    private final boolean spins;
    private int receives;
    private int rounds;

    RecvFastPath(EngineLock lock, PeerTable peers, Peer.Shared shared, Progress progress) {
        this.lock = lock;
        this.peers = peers;
        this.matcher = shared.matcher();
        this.pendingWork = shared.pendingWork();
        this.progress = progress;
        this.spins = shared.config().spinNanos() > 0;
    }

    /** As {@link Engine#tryReceiveNext}. */
    long receive(
            int source,
            long context,
            int tag,
            long headerData,
            Memory memory,
            long offset,
            long length,
            long limitNanos) {
        long received = tryReceive(source, context, tag, headerData, memory, offset, length, limitNanos > 0);
        if (received == NOT_YET && awaitFrame(source, context, tag, limitNanos)) {
            received = tryReceive(source, context, tag, headerData, memory, offset, length, false);
        }
        return received < 0 ? Engine.NOT_RECEIVED : received;
    }

    /** Returns the length of the message, {@link #NOT_YET} or {@link Engine#NOT_RECEIVED}. */
    @DontInline
    private long tryReceive(
            int source,
            long context,
            int tag,
            long headerData,
            Memory memory,
            long offset,
            long length,
            boolean mayWait) {
        lock.lock();
        try {
            Peer from = peers.get(source);
            FrameCursor cursor = from.cursor();
            if (cursor == null
                    || pendingWork.hasStalledTasks()
                    || matcher.hasOlderMatch(context, source, tag)
                    || memory.isOnDevice()) {
                return Engine.NOT_RECEIVED;
            }
            int frameLength = cursor.peek(mayWait && spins ? FIRST_ATTEMPTS : 1);
            if (frameLength == FrameCursor.NO_FRAME) {
                return NOT_YET;
            }
            int payloadLength = frameLength - FrameLayout.EAGER_HEADER;
            if (payloadLength < 0
                    || payloadLength > length
                    || !cursor.startsWith(FrameLayout.eagerPrefix(tag), context, headerData)) {
                return Engine.NOT_RECEIVED;
            }
            try {
                cursor.copyTo(FrameLayout.EAGER_HEADER, memory, offset, payloadLength);
            } catch (IllegalStateException reportedByTheGeneralPath) {
                return Engine.NOT_RECEIVED;
            }
            cursor.consume(frameLength);
            from.returnCredit(payloadLength);
            if ((++receives & (RECEIVES_PER_POLL - 1)) == 0) {
                var _ = pollOthers(cursor);
            }
            return payloadLength;
        } finally {
            lock.unlock();
        }
    }

    /** Waits for the peer's next frame while the rank has nothing else to do, and returns whether it has come. */
    @DontInline
    private boolean awaitFrame(int source, long context, int tag, long limitNanos) {
        long start = System.nanoTime();
        long outcome = NOT_YET;
        while (outcome == NOT_YET && progress.pause(start, limitNanos, /* peersCopy */ false)) {
            outcome = watch(source, context, tag);
        }
        return outcome >= 0;
    }

    /** Returns the length of the next frame, {@link #NOT_YET}, or {@link Engine#NOT_RECEIVED} to end the wait. */
    @DontInline
    private long watch(int source, long context, int tag) {
        lock.lock();
        try {
            FrameCursor cursor = peers.get(source).cursor();
            // While the lock was free, another thread's poll may have taken the message out of the ring.
            if (cursor == null || matcher.hasOlderMatch(context, source, tag)) {
                return Engine.NOT_RECEIVED;
            }
            int frameLength = cursor.peek(spins ? ATTEMPTS_PER_ROUND : 1);
            if (frameLength != FrameCursor.NO_FRAME) {
                return frameLength;
            }
            return (++rounds & (ROUNDS_PER_POLL - 1)) == 0 && pollOthers(cursor) > 0 ? Engine.NOT_RECEIVED : NOT_YET;
        } finally {
            lock.unlock();
        }
    }

    /** The watched peer's own frames would become unexpected messages, which reach their receives more slowly. */
    private int pollOthers(FrameCursor cursor) {
        cursor.withhold(true);
        int work = progress.poll();
        cursor.withhold(false);
        return work;
    }
}
