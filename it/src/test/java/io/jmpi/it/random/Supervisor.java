package io.jmpi.it.random;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.HotSpotDiagnosticMXBean.ThreadDumpFormat;
import io.jmpi.Mpi;
import io.jmpi.MpiException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Aborts the job when a rank finds something wrong or a round hangs, so that no other rank is left waiting. The report
 * names the seed and the step, and says how to repeat the program.
 */
final class Supervisor implements AutoCloseable {
    /** A round takes a few milliseconds. */
    private static final Duration DEADLINE = Duration.ofSeconds(Long.getLong("random.deadline", 60));

    private final Mpi mpi;
    private final String setting;
    private final CompletableFuture<String> firstReport;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().factory());
    private @Nullable Future<?> alarm;
    private volatile long seed;
    private volatile int round;

    /** The ranks of one process share {@code firstReport}, since all later failures follow from the first. */
    Supervisor(Mpi mpi, String setting, CompletableFuture<String> firstReport) {
        this.mpi = mpi;
        this.setting = setting;
        this.firstReport = firstReport;
    }

    /** Starts the deadline of a round, unless the job has failed. */
    void enter(Program program, int index) {
        Checker.require(!firstReport.isDone(), "an earlier round has failed");
        seed = program.seed();
        round = index;
        if (alarm != null) {
            alarm.cancel(false);
        }
        alarm = timer.schedule(
                () -> fail("the round hangs", program.rounds().get(index), hangReport()),
                DEADLINE.toSeconds(),
                TimeUnit.SECONDS);
    }

    void guard(String when, Object step, Runner.Part part) {
        try {
            part.run();
        } catch (Throwable thrown) {
            StringWriter trace = new StringWriter();
            thrown.printStackTrace(new PrintWriter(trace));
            fail("a failure " + when, step, trace.toString());
        }
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }

    /** What the ranks wait for, and where to find the stacks of this process's threads, virtual ones included. */
    private String hangReport() {
        try {
            Path stacks = Files.createTempDirectory("jmpi-random").resolve("threads.txt");
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(stacks.toString(), ThreadDumpFormat.TEXT_PLAIN);
            return mpi.hangReport() + "\nThe threads' stacks are in " + stacks;
        } catch (IOException | RuntimeException e) {
            return e.toString();
        }
    }

    private void fail(String what, Object step, String details) {
        String report = "Seed %d, round %d, rank %d of %d, %s: %s%n%s%nThe step: %s%nTo repeat it: %s%n"
                .formatted(
                        seed,
                        round,
                        mpi.world().rank(),
                        mpi.world().size(),
                        setting,
                        what,
                        details,
                        step,
                        Campaign.commandFor(seed, mpi.world().size()));
        if (firstReport.complete(report)) {
            try {
                mpi.abort(1, report);
            } catch (MpiException expected) {
                // Among thread ranks, abort always throws.
            }
        }
    }
}
