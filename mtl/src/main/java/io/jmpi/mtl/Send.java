package io.jmpi.mtl;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import org.jspecify.annotations.Nullable;

/** A message on its way out. */
public final class Send extends Operation {
    enum Stage {
        /** Its envelope waits for room. */
        QUEUED,
        /** The receiver has its envelope and has not answered. */
        OFFERED,
        /** The receiver has been asked to forget the envelope. */
        RECALLED,
        /** The receiver has dropped the envelope. The send stays pending, since it may yet be cancelled. */
        REFUSED,
        MATCHED
    }

    Stage stage = Stage.QUEUED;

    /** Whether it may end only once a receive has matched it. */
    boolean synchronous;

    /**
     * Whether it was its rank's closing that recalled it, which a thread that waits for it must not take for success.
     */
    boolean recalledByClose;

    /** Why it was recalled, if its context was revoked. */
    @Nullable
    String revocation;

    /** On a direct route, whether the receiver has yet to hear that the payload is good. */
    public boolean owesVerdict;

    /** Why its stage is {@link Stage#REFUSED}. */
    volatile @Nullable Failure refusal;

    Send() {}

    /** Why no receive will ever match it, or null. Such a send no longer uses its buffer. Needs no lock. */
    public @Nullable Failure refusal() {
        return refusal;
    }

    /** A send that has failed before anything was sent, because its buffer is gone. */
    static Send withoutBuffer(int peer, long context, int tag) {
        Send send = new Send();
        send.begin(peer, context, tag, NO_MEMORY, 0, 0, false);
        send.complete(CompletionStatus.BUFFER_FREED);
        return send;
    }

    /** Ends a recalled send without waiting for the answer. A receive that matches it after all fails. */
    void disown() {
        if (stage == Stage.RECALLED) {
            withdrawn();
            fault(CompletionStatus.CANCELLED);
        }
    }

    void withdrawn() {
        if (recalledByClose) {
            fail(CompletionStatus.STOPPED, peer, Quiesce.CLOSED);
        } else if (revocation != null) {
            fail(CompletionStatus.REVOKED, peer, revocation);
        } else {
            complete(CompletionStatus.CANCELLED);
        }
    }
}
