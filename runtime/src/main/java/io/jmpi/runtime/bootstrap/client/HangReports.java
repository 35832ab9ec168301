package io.jmpi.runtime.bootstrap.client;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.runtime.bootstrap.server.HangReportRound;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The asker's side of an {@link HangReportRound}. */
public final class HangReports {
    private static final Duration COORDINATORS_LIMIT = Duration.ofSeconds(20);

    /** A little longer than ranks have to answer. */
    private static final Duration BRIEF_LIMIT = HangReportRound.PATIENCE.plusSeconds(1);

    private HangReports() {}

    /** For a caller that is about to end the job, and can do without the report. It is empty if it does not come. */
    public static String awaitBriefly(CompletableFuture<String> report) {
        try {
            return report.get(BRIEF_LIMIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return "";
        } catch (TimeoutException | ExecutionException e) {
            return "";
        }
    }

    /** Waits for a report that has been asked for, on any thread but the coordinator's. */
    public static String await(CompletableFuture<String> report) {
        try {
            return report.get(COORDINATORS_LIMIT.toSeconds(), TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            throw new MpiTimeoutException("the job's coordinator gave no hang report within "
                    + COORDINATORS_LIMIT.toSeconds() + " s; it is frozen, or the job is over");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new MpiException("the wait for a hang report was interrupted", e);
        } catch (ExecutionException e) {
            throw new MpiException("the hang report failed: " + e.getCause(), e);
        }
    }
}
