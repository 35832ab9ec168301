package io.jmpi.runtime.bootstrap.client;

import io.jmpi.runtime.diagnosis.JvmThreads;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Finds out, in a shutdown hook, whether the program is going to close its Mpi in a shutdown hook of its own. */
public final class ExitCheck {
    private static final Duration PAUSE = Duration.ofMillis(50);

    /** A daemon that is at work, or after {@code System.exit} any thread, may be a hook or may never end. */
    private static final Duration LIMIT = Duration.ofSeconds(5);

    private ExitCheck() {}

    /** Returns once the Mpi is {@code closed}, or no thread is left that might close it. */
    public static void awaitClose(BooleanSupplier closed) {
        long start = System.nanoTime();
        while (!closed.getAsBoolean()) {
            // The JVM starts its hooks one by one, so the first check comes after a pause too.
            var _ = Thread.interrupted();
            LockSupport.parkNanos(PAUSE.toNanos());
            JvmThreads threads = new JvmThreads();
            boolean isHookAtWork = threads.hasWorkingNonDaemon() && !threads.hasCalledExit();
            boolean overdue = !isHookAtWork && System.nanoTime() - start > LIMIT.toNanos();
            if (!threads.isClosingMpi() && (overdue || threads.isFinished())) {
                return;
            }
        }
    }
}
