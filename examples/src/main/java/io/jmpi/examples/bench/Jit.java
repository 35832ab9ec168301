package io.jmpi.examples.bench;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Watches this JVM's compilers. */
final class Jit {
    /** Longer than two ticks of the process's CPU clock, which is coarse. */
    private static final Duration PAUSE = Duration.ofMillis(25);

    private static final int MAX_PAUSES = 40;

    /** Null in a JVM that only interprets. */
    private static final @Nullable CompilationMXBean COMPILERS = ManagementFactory.getCompilationMXBean();

    private Jit() {}

    /** The time spent on the compilations that have finished. */
    static long millis() {
        return COMPILERS == null ? 0 : COMPILERS.getTotalCompilationTime();
    }

    /**
     * Sleeps until the process stops using the processor. That lends this core to the compilers, which spinning ranks
     * would starve, and lets a long compilation finish and show in {@link #millis}.
     */
    static void awaitIdle() throws InterruptedException {
        for (int pauses = 0; pauses < MAX_PAUSES; pauses++) {
            Duration before = processorTime();
            Thread.sleep(PAUSE);
            if (processorTime().equals(before)) {
                return;
            }
        }
    }

    private static Duration processorTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO);
    }
}
