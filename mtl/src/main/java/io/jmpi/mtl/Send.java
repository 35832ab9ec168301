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

    Send() {}
}
