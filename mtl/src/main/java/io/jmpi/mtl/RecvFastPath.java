package io.jmpi.mtl;

import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.memory.Memory;
import io.jmpi.mtl.progress.EngineLock;
import io.jmpi.mtl.progress.PendingWork;
import io.jmpi.mtl.progress.Progress;

/**
 * The short way for the commonest receive: a blocking one, from a named peer, whose message is the next that the peer
 * sends. It watches that peer's {@link FrameCursor} and copies straight out of the frame, with no operation to post,
 * match and complete. Anything else is left untouched for the general path, so it never matches differently.
 */
final class RecvFastPath {
    /** A few microseconds: longer than a round trip, and short enough for other peers to wait. */
    private static final int ATTEMPTS_PER_ROUND = 128;
    /** So that a steady flow from one peer cannot starve the others. A power of two. */
    private static final int RECEIVES_PER_POLL = 32;

    private final EngineLock lock;
    private final Matcher matcher;
    private final PendingWork pendingWork;
    private final Progress progress;
    private final long spinNanos;
    private int receives;

    RecvFastPath(EngineLock lock, Matcher matcher, PendingWork pendingWork, Progress progress, long spinNanos) {
        this.lock = lock;
        this.matcher = matcher;
        this.pendingWork = pendingWork;
        this.progress = progress;
        this.spinNanos = spinNanos;
    }

    /** As {@link Engine#tryReceiveNext}. */
    long tryReceive(Peer from, long context, int tag, long headerData, Memory memory, long offset, long length) {
        FrameCursor cursor = from.cursor();
        if (cursor == null
                || pendingWork.hasStalledTasks()
                || matcher.hasOlderMatch(context, from.id, tag)
                || memory.isOnDevice()) {
            return Engine.NOT_RECEIVED;
        }
        int frameLength = cursor.peek(spinNanos > 0 ? ATTEMPTS_PER_ROUND : 1);
        if (frameLength == FrameCursor.NO_FRAME && spinNanos > 0) {
            frameLength = spin(from, cursor);
        }
        int payloadLength = frameLength - FrameLayout.EAGER_HEADER;
        if (payloadLength < 0
                || payloadLength > length
                || cursor.word(0) != FrameLayout.eagerPrefix(tag)
                || cursor.word(FrameLayout.CONTEXT_OFFSET) != context
                || cursor.word(FrameLayout.HEADER_DATA_OFFSET) != headerData) {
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
    }

    /** Waits for a frame for as long as the rank may spin and has nothing else to do. A poll may end the cursor. */
    private int spin(Peer from, FrameCursor cursor) {
        long start = System.nanoTime();
        do {
            int frameLength = cursor.peek(ATTEMPTS_PER_ROUND);
            if (frameLength != FrameCursor.NO_FRAME) {
                return frameLength;
            }
        } while (!lock.isContended()
                && pollOthers(cursor) == 0
                && cursor.equals(from.cursor())
                && System.nanoTime() - start < spinNanos);
        return FrameCursor.NO_FRAME;
    }

    /** The watched peer's own frames would become unexpected messages, which reach their receives more slowly. */
    private int pollOthers(FrameCursor cursor) {
        cursor.withhold(true);
        int work = progress.poll();
        cursor.withhold(false);
        return work;
    }
}
