package io.jmpi.it.compat;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Lets a scenario wait until another thread is inside a call. */
final class Threads {
    private Threads() {}

    /** Returns once the thread waits in jmpi's engine, or has ended. */
    static void awaitBlocked(Thread thread) {
        awaitIn(thread, "io.jmpi.mtl.Engine", "await");
    }

    /** Returns once the thread is in a method whose name starts so, or has ended. */
    static void awaitIn(Thread thread, String className, String method) {
        while (thread.isAlive()
                && Stream.of(thread.getStackTrace())
                        .noneMatch(frame -> frame.getClassName().equals(className)
                                && frame.getMethodName().startsWith(method))) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
    }

    /** Interrupts the calling thread once it is in a method whose name starts so. */
    static void interruptWhenIn(String className, String method) {
        Thread caller = Thread.currentThread();
        Thread.ofPlatform().daemon().start(() -> {
            awaitIn(caller, className, method);
            caller.interrupt();
        });
    }
}
