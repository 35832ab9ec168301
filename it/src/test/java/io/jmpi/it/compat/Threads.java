package io.jmpi.it.compat;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Lets a scenario wait until another thread is inside a call. */
final class Threads {
    private Threads() {}

    /** Returns once the thread waits in jmpi's engine, or has ended. */
    static void awaitBlocked(Thread thread) {
        while (thread.isAlive()
                && Stream.of(thread.getStackTrace())
                        .noneMatch(frame -> frame.getClassName().startsWith("io.jmpi.")
                                && frame.getMethodName().startsWith("await"))) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
    }
}
