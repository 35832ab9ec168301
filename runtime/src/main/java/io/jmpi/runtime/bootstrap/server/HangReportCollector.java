package io.jmpi.runtime.bootstrap.server;

import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The hang reports of one job that are being made. Not thread-safe. */
final class HangReportCollector {
    /** A launcher passes a signal on to all of its ranks within this time. */
    private static final long SIGNAL_SPREAD_NANOS = Duration.ofSeconds(5).toNanos();

    private final JobState.NoticeSink courier;
    private final Function<SortedMap<Integer, RankSnapshot>, String> explanation;
    private final List<HangReportRound> open = new ArrayList<>();
    private int opened;
    private long lastStall;
    private boolean hasStalled;
    private long lastSignal;
    private @Nullable CompletableFuture<String> signalReport;

    /** {@code explanation} makes a report of the statements, by rank. */
    HangReportCollector(JobState.NoticeSink courier, Function<SortedMap<Integer, RankSnapshot>, String> explanation) {
        this.courier = courier;
        this.explanation = explanation;
    }

    /** With {@code onlyIfWaiting}, the report is empty unless one of the ranks that are asked is waiting. */
    CompletableFuture<String> open(BitSet asked, boolean onlyIfWaiting) {
        HangReportRound inquest = new HangReportRound(++opened, asked, onlyIfWaiting);
        open.add(inquest);
        courier.deliver(new ServerMessage.Inquiry(inquest.number), asked);
        courier.schedule(() -> conclude(inquest), HangReportRound.PATIENCE);
        review(asked);
        return inquest.report;
    }

    /**
     * For a signal that may have reached every rank. The first to ask gets the report. The others get an empty one, but
     * no sooner, so that none of them exits before all have made their statements.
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

    /** Whether a stall is news. The ranks of a stuck job all stall at about the same time. */
    boolean admitsStall(Duration unlessWithin) {
        long now = System.nanoTime();
        if (hasStalled && now - lastStall < unlessWithin.toNanos()) {
            return false;
        }
        hasStalled = true;
        lastStall = now;
        return true;
    }

    void add(int number, int rank, RankSnapshot statement) {
        open.stream().filter(inquest -> inquest.number == number).forEach(inquest -> inquest.add(rank, statement));
    }

    /** Concludes those that wait for nobody who is still present. */
    void review(BitSet present) {
        for (HangReportRound inquest : List.copyOf(open)) {
            if (!inquest.awaitsAnyOf(present)) {
                conclude(inquest);
            }
        }
    }

    private void conclude(HangReportRound inquest) {
        if (open.remove(inquest)) {
            inquest.conclude(explanation);
        }
    }
}
