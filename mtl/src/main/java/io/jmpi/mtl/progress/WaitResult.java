package io.jmpi.mtl.progress;

/** Why a wait ended. */
public enum WaitResult {
    DONE,
    TIMED_OUT,
    /** The thread's interrupt status is still set. */
    INTERRUPTED
}
