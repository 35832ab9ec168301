package io.jmpi.runtime.bootstrap.server;

import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.diagnosis.HangReport;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import java.time.Duration;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The coordinator's side of hang reports: it gathers the ranks' snapshots for each. Not thread-safe. */
final class HangReportCollector {
    /** A launcher passes a signal on to all of its ranks within this time. */
    private static final long SIGNAL_SPREAD_NANOS = Duration.ofSeconds(5).toNanos();

    private final JobState.NoticeSink sink;
    private final Function<SortedMap<Integer, RankSnapshot>, String> explanation;
    private final Map<Integer, Round> open = new LinkedHashMap<>();
    private int opened;
    private long lastStall;
    private boolean hasStalled;
    private long lastSignal;
    private @Nullable CompletableFuture<String> signalReport;

    /** One report that is being made. */
    private record Round(
            BitSet awaited,
            boolean onlyIfWaiting,
            SortedMap<Integer, RankSnapshot> snapshots,
            CompletableFuture<String> report) {}

    /** {@code explanation} makes a report of the snapshots, by rank. */
    HangReportCollector(JobState.NoticeSink sink, Function<SortedMap<Integer, RankSnapshot>, String> explanation) {
        this.sink = sink;
        this.explanation = explanation;
    }

    /** With {@code onlyIfWaiting}, the report is empty unless one of the ranks that are asked is waiting. */
    CompletableFuture<String> open(BitSet asked, boolean onlyIfWaiting) {
        int number = ++opened;
        Round round = new Round((BitSet) asked.clone(), onlyIfWaiting, new TreeMap<>(), new CompletableFuture<>());
        open.put(number, round);
        sink.deliver(new ServerMessage.SnapshotRequest(number), asked);
        sink.schedule(() -> conclude(number), Duration.ofSeconds(HangReport.SNAPSHOT_SECONDS));
        review(asked);
        return round.report;
    }

    /**
     * For a signal that may have reached every rank. The first to ask gets the report. The others get an empty one, but
     * no sooner, so that none of them exits before all have sent their snapshots.
     */
    CompletableFuture<String> openForSignal(BitSet asked, boolean onlyIfWaiting) {
        long now = System.nanoTime();
        if (signalReport != null && now - lastSignal < SIGNAL_SPREAD_NANOS) {
            return signalReport.thenApply(_ -> "");
        }
        lastSignal = now;
        signalReport = open(asked, onlyIfWaiting);
        return signalReport;
    }

    /** Whether a stalled call gets a report. All ranks of a stuck job stall at once, and one report is enough. */
    boolean admitsStall(Duration unlessWithin) {
        long now = System.nanoTime();
        if (hasStalled && now - lastStall < unlessWithin.toNanos()) {
            return false;
        }
        hasStalled = true;
        lastStall = now;
        return true;
    }

    void add(int number, int rank, RankSnapshot snapshot) {
        Round round = open.get(number);
        if (round != null) {
            round.awaited.clear(rank);
            round.snapshots.put(rank, snapshot);
        }
    }

    /** Makes the reports that wait for no rank that is still present. */
    void review(BitSet present) {
        for (int number : List.copyOf(open.keySet())) {
            Round round = open.get(number);
            if (round != null && !round.awaited.intersects(present)) {
                conclude(number);
            }
        }
    }

    private void conclude(int number) {
        Round round = open.remove(number);
        if (round != null) {
            boolean needless = round.onlyIfWaiting
                    && round.snapshots.values().stream()
                            .allMatch(each -> each.waits().isEmpty());
            round.report.complete(needless ? "" : explanation.apply(round.snapshots));
        }
    }
}
