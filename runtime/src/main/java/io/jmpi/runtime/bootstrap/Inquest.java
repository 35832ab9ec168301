package io.jmpi.runtime.bootstrap;

import io.jmpi.runtime.diagnosis.Statement;
import java.time.Duration;
import java.util.BitSet;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A coordinator's collection of statements for one hang report. Not thread-safe. */
final class Inquest {
    /** How long ranks have to answer. */
    static final Duration PATIENCE = Duration.ofSeconds(2);

    final int number;
    final CompletableFuture<String> report = new CompletableFuture<>();

    private final BitSet awaited;
    private final boolean onlyIfWaiting;
    private final SortedMap<Integer, Statement> statements = new TreeMap<>();

    Inquest(int number, BitSet asked, boolean onlyIfWaiting) {
        this.onlyIfWaiting = onlyIfWaiting;
        this.number = number;
        this.awaited = (BitSet) asked.clone();
    }

    void add(int rank, Statement statement) {
        awaited.clear(rank);
        statements.put(rank, statement);
    }

    boolean awaitsAnyOf(BitSet present) {
        return awaited.intersects(present);
    }

    void conclude(Function<SortedMap<Integer, Statement>, String> explanation) {
        boolean needless = onlyIfWaiting
                && statements.values().stream()
                        .allMatch(statement -> statement.waits().isEmpty());
        report.complete(needless ? "" : explanation.apply(statements));
    }
}
