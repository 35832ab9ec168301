package io.jmpi.runtime.bootstrap;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.runtime.diagnosis.HangReport;
import io.jmpi.runtime.diagnosis.Statement;
import java.time.Duration;
import java.util.BitSet;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;

/** A coordinator's collection of statements for one hang report. Not thread-safe. */
public final class Inquest {
    /** How long ranks have to answer. */
    static final Duration PATIENCE = Duration.ofSeconds(2);

    private static final Duration COORDINATORS_LIMIT = Duration.ofSeconds(20);

    final int number;
    final CompletableFuture<String> report = new CompletableFuture<>();

    private final BitSet awaited;
    private final SortedMap<Integer, Statement> statements = new TreeMap<>();

    Inquest(int number, BitSet asked) {
        this.number = number;
        this.awaited = (BitSet) asked.clone();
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

    void add(int rank, Statement statement) {
        awaited.clear(rank);
        statements.put(rank, statement);
    }

    boolean awaitsAnyOf(BitSet present) {
        return awaited.intersects(present);
    }

    void conclude(int size, IntFunction<String> silence) {
        report.complete(HangReport.of(size, statements, silence));
    }
}
