package io.jmpi.it.random;

import io.jmpi.Mpi;
import io.jmpi.MpiException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Aborts the job when a rank finds something wrong or a round hangs, so that no other rank is left waiting. The report
 * names the seed and the step, and says how to repeat the program.
 */
final class Supervisor implements AutoCloseable {
    /** A round takes a few milliseconds. */
    private static final Duration DEADLINE = Duration.ofSeconds(Long.getLong("random.deadline", 60));

    private final Mpi mpi;
    private final Campaign campaign;
    private final AtomicReference<@Nullable String> firstReport;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().factory());
    private @Nullable Future<?> alarm;
    private volatile long seed;
    private volatile int round;

    /** The ranks of one process share {@code firstReport}, since all later failures follow from the first. */
    Supervisor(Mpi mpi, Campaign campaign, AtomicReference<@Nullable String> firstReport) {
        this.mpi = mpi;
        this.campaign = campaign;
        this.firstReport = firstReport;
    }

    /** Starts the deadline of a round, unless the job has failed. */
    void enter(Program program, int index) {
        Checker.require(firstReport.get() == null, "an earlier round has failed");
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

    private String hangReport() {
        try {
            return mpi.hangReport();
        } catch (MpiException e) {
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
                        campaign,
                        what,
                        details,
                        step,
                        Campaign.commandFor(seed, mpi.world().size()));
        if (firstReport.compareAndSet(null, report)) {
            try {
                mpi.abort(1, report);
            } catch (MpiException expected) {
                // Among thread ranks, abort always throws.
            }
        }
    }
}
