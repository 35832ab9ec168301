package io.jmpi.compat;

import java.util.concurrent.locks.LockSupport;

/** Pauses in a loop that has nothing to block on. */
public final class Naps {
    private Naps() {}

    /** Throws if the thread is interrupted, naming what was waiting. */
    public static void take(long nanos, String call) {
        LockSupport.parkNanos(nanos);
        Fault.checkNotInterrupted(call);
    }
}
