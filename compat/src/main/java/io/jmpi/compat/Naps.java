package io.jmpi.compat;

import static mpi.MPI.ERR_OTHER;

import java.util.concurrent.locks.LockSupport;

/** Pauses in a loop that has nothing to block on. */
public final class Naps {
    private Naps() {}

    /** Throws if the thread is interrupted, naming what was waiting. */
    public static void take(long nanos, String call) {
        LockSupport.parkNanos(nanos);
        if (Thread.currentThread().isInterrupted()) {
            throw new Fault(ERR_OTHER, call + " was interrupted", new InterruptedException());
        }
    }
}
