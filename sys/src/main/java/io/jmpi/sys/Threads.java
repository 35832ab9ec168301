package io.jmpi.sys;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Runs and waits for the threads that jmpi starts. */
public final class Threads {
    private static final long RETRY_NANOS = 200_000_000;

    private Threads() {}

    /**
     * Runs a task on a new platform thread, where no interrupt of the caller's reaches it, and waits for it up to the
     * limit. If no thread can be started, the caller runs the task itself.
     */
    public static void runOnPlatformThread(String name, Runnable task, Duration limit) {
        Thread thread;
        try {
            thread = Thread.ofPlatform().name(name).daemon().start(task);
        } catch (OutOfMemoryError noThread) {
            boolean interrupted = Thread.interrupted();
            try {
                task.run();
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
            return;
        }
        joinUninterruptibly(thread, limit);
    }

    /** Runs a step again and again while it finds the heap full. The step must be safe to repeat. */
    public static void retryWhileHeapIsFull(Runnable step) {
        while (true) {
            try {
                step.run();
                return;
            } catch (OutOfMemoryError stillFull) {
                var _ = Thread.interrupted();
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    /** As {@link #joinUninterruptibly(Thread, Duration)}, with no limit. */
    public static void joinUninterruptibly(Thread thread) {
        joinUninterruptibly(thread, Duration.ofNanos(Long.MAX_VALUE));
    }

    /**
     * Waits for a thread to end, up to the limit. An interrupt does not end the wait, because clean-up must finish, but
     * the interrupt status is kept. A thread does not wait for itself.
     */
    public static void joinUninterruptibly(Thread thread, Duration limit) {
        if (thread.equals(Thread.currentThread())) {
            return;
        }
        assert NonBlocking.mayBlock("waiting for a thread");
        long deadline = System.nanoTime() + limit.toNanos();
        boolean interrupted = false;
        while (thread.isAlive() && deadline - System.nanoTime() > 0) {
            try {
                thread.join(Duration.ofNanos(deadline - System.nanoTime()));
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
