package io.jmpi.sys;

import java.util.concurrent.TimeUnit;

/** Advances by at most 500 ms between two readings, so that a pause of this process is not blamed on a peer. */
public final class PauseTolerantClock {
    private static final long LONGEST_STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private long lastRead = System.nanoTime();
    private long nanos;

    public long now() {
        long read = System.nanoTime();
        nanos += Math.min(read - lastRead, LONGEST_STEP_NANOS);
        lastRead = read;
        return nanos;
    }
}
