package io.jmpi.compat.base;

import java.util.concurrent.locks.LockSupport;

/** Pauses in a loop that has nothing to block on. */
public final class Backoff {
    private Backoff() {}

    /** Throws if the thread is interrupted, naming what was waiting. */
    public static void take(long nanos, String call) {
        LockSupport.parkNanos(nanos);
        MpiError.checkNotInterrupted(call);
    }
}
