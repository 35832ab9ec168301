package io.jmpi.runtime.bootstrap.client;

import io.jmpi.runtime.diagnosis.HangReport;
import io.jmpi.runtime.diagnosis.JvmThreads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * A shutdown hook that prints a hang report if Ctrl-C or TERM ends the JVM while ranks are waiting. It writes to
 * standard error, because the loggers are being shut down at the same time. Thread-safe.
 */
public final class SignalReport implements Runnable {
    /** A launcher may kill every rank as soon as one exits, so the one that has the report gets this long to print. */
    private static final Duration TIME_TO_PRINT = Duration.ofMillis(300);

    private final Supplier<CompletableFuture<String>> source;
    private final Thread hook = new Thread(null, this, "jmpi-signal-report", 0, false);

    /** {@code source} asks for the report, which is empty if nobody waits or another process is to print it. */
    public SignalReport(Supplier<CompletableFuture<String>> source) {
        this.source = source;
    }

    public void install() {
        try {
            Runtime.getRuntime().addShutdownHook(hook);
        } catch (IllegalStateException exitingAlready) {
            // The signal, if there was one, came before this job.
        }
    }

    public void remove() {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exitingAlready) {
            // The hook is running, and ends by itself.
        }
    }

    @Override
    public void run() {
        if (JvmThreads.isExitingOnSignal()) {
            String report = HangReport.awaitBriefly(source.get());
            if (report.isEmpty()) {
                LockSupport.parkNanos(TIME_TO_PRINT.toNanos());
            } else {
                System.err.println("jmpi: a signal is ending the job while ranks are waiting.\n" + report);
                System.err.flush();
            }
        }
    }
}
