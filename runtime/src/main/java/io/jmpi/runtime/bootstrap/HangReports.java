package io.jmpi.runtime.bootstrap;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The asker's side of an {@link Inquest}. */
public final class HangReports {
    private static final Duration COORDINATORS_LIMIT = Duration.ofSeconds(20);

    private HangReports() {}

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
