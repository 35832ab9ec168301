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
    private static final int ATTEMPTS_PER_ROUND = 32;
    /** A few microseconds in all: longer than a round trip, and short enough for other peers to wait. */
    private static final int ROUNDS = 8;
    /** So that a steady flow from one peer cannot starve the others. A power of two. */
    private static final int RECEIVES_PER_POLL = 32;

    private final EngineLock lock;
    private final Matcher matcher;
    private final PendingWork pendingWork;
    private final Progress progress;
    private final boolean spins;
    private int receives;

    RecvFastPath(EngineLock lock, Matcher matcher, PendingWork pendingWork, Progress progress, boolean spins) {
        this.lock = lock;
        this.matcher = matcher;
        this.pendingWork = pendingWork;
        this.progress = progress;
        this.spins = spins;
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
        long frame = cursor.nextFrame();
        int rounds = spins ? ROUNDS : 1;
        int frameLength;
        do {
            frameLength = cursor.peek(spins ? ATTEMPTS_PER_ROUND : 1);
        } while (frameLength == FrameCursor.NO_FRAME && --rounds > 0 && !lock.isContended());
        int payloadLength = frameLength - FrameLayout.EAGER_HEADER;
        if (payloadLength < 0 || payloadLength > length || !FrameLayout.isEager(frame, context, tag, headerData)) {
            return Engine.NOT_RECEIVED;
        }
        try {
            memory.copyFrom(frame + FrameLayout.EAGER_HEADER, offset, payloadLength);
        } catch (IllegalStateException reportedByTheGeneralPath) {
            return Engine.NOT_RECEIVED;
        }
        cursor.consume(frameLength);
        from.returnCredit(payloadLength);
        if ((++receives & (RECEIVES_PER_POLL - 1)) == 0) {
            // This peer's own frames would become unexpected messages, which reach their receives more slowly.
            cursor.withhold(true);
            progress.poll();
            cursor.withhold(false);
        }
        return payloadLength;
    }
}
