package io.jmpi.mtl;

/** Why a wait ended. */
public enum Wait {
    DONE,
    TIMED_OUT,
    /** The thread's interrupt status is still set. */
    INTERRUPTED
}
