package io.jmpi.runtime.bootstrap.server;

import io.jmpi.runtime.diagnosis.RankSnapshot;
import java.time.Duration;
import java.util.BitSet;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A coordinator's collection of statements for one hang report. Not thread-safe. */
public final class HangReportRound {
    /** How long ranks have to answer. */
    public static final Duration PATIENCE = Duration.ofSeconds(2);

    final int number;
    final CompletableFuture<String> report = new CompletableFuture<>();

    private final BitSet awaited;
    private final boolean onlyIfWaiting;
    private final SortedMap<Integer, RankSnapshot> statements = new TreeMap<>();

    HangReportRound(int number, BitSet asked, boolean onlyIfWaiting) {
        this.onlyIfWaiting = onlyIfWaiting;
        this.number = number;
        this.awaited = (BitSet) asked.clone();
    }

    void add(int rank, RankSnapshot statement) {
        awaited.clear(rank);
        statements.put(rank, statement);
    }

    boolean awaitsAnyOf(BitSet present) {
        return awaited.intersects(present);
    }

    void conclude(Function<SortedMap<Integer, RankSnapshot>, String> explanation) {
        boolean needless = onlyIfWaiting
                && statements.values().stream()
                        .allMatch(statement -> statement.waits().isEmpty());
        report.complete(needless ? "" : explanation.apply(statements));
    }
}
