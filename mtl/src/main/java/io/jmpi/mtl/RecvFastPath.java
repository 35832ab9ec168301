package io.jmpi.mtl;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.memory.Memory;
import io.jmpi.mtl.progress.Progress;

/**
 * The short way for the commonest receive: a blocking one, from a named peer on this host, whose message is the next
 * that the peer sends. It watches that one ring and copies straight out of it, with no operation to post, match and
 * complete. Anything else is left untouched for the general path, so this decides nothing that matching would not.
 */
final class RecvFastPath {
    /** A few microseconds: longer than a round trip, and short enough for other peers and threads to wait. */
    private static final int LOOKS = 256;

    /** So that a steady flow from one peer cannot starve the others. A power of two. */
    private static final int RECEIVES_PER_POLL = 32;

    private final Matcher matcher;
    private final PendingWork agenda;
    private final Progress progress;
    private final int looks;
    private int receives;

    RecvFastPath(Matcher matcher, PendingWork agenda, Progress progress, boolean spins) {
        this.matcher = matcher;
        this.agenda = agenda;
        this.progress = progress;
        this.looks = spins ? LOOKS : 1;
    }

    /** As {@link Engine#tryReceiveNext}. */
    long tryReceive(Peer from, long context, int tag, long note, Memory memory, long offset, long length) {

        FrameCursor ring = from.ring();
        if (ring == null || agenda.hasStalledPeers() || matcher.hasRival(context, from.id, tag)) {
            return Engine.NOT_RECEIVED;
        }
        long frame = ring.nextFrame();
        int frameLength = ring.peek(looks);
        int payloadLength = frameLength - FrameLayout.EAGER_HEADER;
        if (payloadLength < 0 || payloadLength > length || !FrameLayout.isEager(frame, context, tag, note)) {
            return Engine.NOT_RECEIVED;
        }
        try {
            memory.copyFrom(frame + FrameLayout.EAGER_HEADER, offset, payloadLength);
        } catch (AcceleratorException | IllegalStateException reportedByTheGeneralPath) {
            return Engine.NOT_RECEIVED;
        }
        ring.consume(frameLength);
        from.returnCredit(payloadLength);
        if ((++receives & (RECEIVES_PER_POLL - 1)) == 0) {
            pollOthers(ring);
        }
        return payloadLength;
    }

    /** The ring's own frames would only be set aside, and reach the receives that follow by a longer way. */
    private void pollOthers(FrameCursor ring) {
        ring.withhold(true);
        progress.poll();
        ring.withhold(false);
    }
}
