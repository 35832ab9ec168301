package io.jmpi.mtl;

import io.jmpi.btl.CompletionStatus;
import org.jspecify.annotations.Nullable;

/** A buffer that waits for a message, or is being filled with one. */
public final class Receive extends Operation {
    /** Links and orders the receives of one bucket in {@link PostedReceives}. */
    @Nullable
    Receive nextPosted;

    @Nullable
    Receive previousPosted;

    long postOrder;
    int bucket;

    /** Whether {@code CopyMethodTuner} is to hear of its end. */
    public boolean timed;

    private long messageLength;
    private @Nullable DeferredPayload spill;

    Receive() {}

    /** The bytes that were sent, which may be more than were received. */
    public long messageLength() {
        return messageLength;
    }

    /** The number that the sender attached to the message. */
    public long headerData() {
        return headerData;
    }

    void match(int source, int messageTag, long messageNote, long bytes) {
        peer = source;
        tag = messageTag;
        headerData = messageNote;
        messageLength = bytes;
        transferLength = Math.min(bytes, length);
    }

    /** Stores part of the payload: in the buffer if this thread may touch it, and otherwise aside for its owner. */
    public void land(long from, long at, long count) {
        if (canTouchMemory()) {
            write(from, at, count);
            return;
        }
        if (spill == null) {
            spill = new DeferredPayload(transferLength);
        }
        spill.add(from, at, count);
    }

    /** Ends a receive whose whole payload has landed, as soon as a thread can move what was set aside. */
    void finish(PendingWork agenda) {
        if (spill != null) {
            if (!canTouchMemory()) {
                agenda.leaveToOwner(this, () -> finish(agenda));
                return;
            }
            spill.writeTo(this);
        }
        complete(messageLength > length ? CompletionStatus.TRUNCATED : CompletionStatus.DONE);
    }

    @Override
    void complete(CompletionStatus outcome) {
        if (spill != null) {
            spill.close();
            spill = null;
        }
        super.complete(outcome);
    }
}
