package io.jmpi.launcher.base;

/** The signals that the launcher sends to its ranks, each together with the rank's children. */
public enum JobSignal {
    /** Also begins the grace period, in which nothing ends a rank but the launcher. */
    TERM,
    KILL,
    USR1,
    USR2,
    STOP,
    CONT
}
