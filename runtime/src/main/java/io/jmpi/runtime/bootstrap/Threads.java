package io.jmpi.runtime.bootstrap;

import java.time.Duration;

/** Waits for the threads that jmpi starts. */
public final class Threads {
    private Threads() {}

    /** Clean-up must finish on an interrupted thread too. Keeps the interrupt status; never waits for itself. */
    public static void joinUninterruptibly(Thread thread, Duration limit) {
        if (thread.equals(Thread.currentThread())) {
            return;
        }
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
