package io.jmpi.mtl;

/** A message on its way out. */
public final class Send extends Operation {
    enum Stage {
        /** Its envelope waits for room. */
        QUEUED,
        /** The receiver has its envelope and has not answered. */
        OFFERED,
        /** The receiver has been asked to forget the envelope. */
        RECALLED,
        MATCHED
    }

    Stage stage = Stage.QUEUED;

    /** Whether it may end only once a receive has matched it. */
    boolean synchronous;

    /**
     * Whether it was its rank's closing that recalled it, which a thread that waits for it must not take for success.
     */
    boolean recalledByClose;

    Send() {}

    void withdrawn() {
        if (recalledByClose) {
            fail(Outcome.STOPPED, peer, Drain.CLOSED);
        } else {
            complete(Outcome.CANCELLED);
        }
    }
}
