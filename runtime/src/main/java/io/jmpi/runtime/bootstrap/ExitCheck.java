package io.jmpi.runtime.bootstrap;

import io.jmpi.runtime.diagnosis.JvmThreads;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Finds out, in a shutdown hook, whether the program is going to close its Mpi in a shutdown hook of its own. */
final class ExitCheck {
    private static final Duration PAUSE = Duration.ofMillis(50);

    /** After {@code System.exit}, a thread that is at work may be a hook, or may be one that never ends. */
    private static final Duration LIMIT_AFTER_EXIT_CALL = Duration.ofSeconds(5);

    private ExitCheck() {}

    /** Returns once the Mpi is {@code closed}, or no thread is left that might close it. */
    static void awaitClose(BooleanSupplier closed) {
        long start = System.nanoTime();
        while (!closed.getAsBoolean()) {
            // The JVM starts its hooks one by one, so the first look comes after a pause too.
            var _ = Thread.interrupted();
            LockSupport.parkNanos(PAUSE.toNanos());
            JvmThreads threads = JvmThreads.snapshot();
            boolean overdue = threads.hasCalledExit() && System.nanoTime() - start > LIMIT_AFTER_EXIT_CALL.toNanos();
            if (!threads.isClosingMpi() && (overdue || !threads.hasWorkingNonDaemon())) {
                return;
            }
        }
    }
}
