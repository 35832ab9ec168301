package io.jmpi.runtime.bootstrap;

import io.jmpi.runtime.diagnosis.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The hang reports of one job that are being made. Not thread-safe. */
final class Inquests {
    /** A launcher passes a signal on to all of its ranks within this time. */
    private static final long SIGNAL_SPREAD_NANOS = Duration.ofSeconds(5).toNanos();

    private final Job.Courier courier;
    private final Function<SortedMap<Integer, Statement>, String> explanation;
    private final List<Inquest> open = new ArrayList<>();
    private int opened;
    private long lastStall;
    private boolean hasStalled;
    private long lastSignal;
    private @Nullable CompletableFuture<String> signalReport;

    /** {@code explanation} makes a report of the statements, by rank. */
    Inquests(Job.Courier courier, Function<SortedMap<Integer, Statement>, String> explanation) {
        this.courier = courier;
        this.explanation = explanation;
    }

    /** With {@code onlyIfWaiting}, the report is empty unless one of the ranks that are asked is waiting. */
    CompletableFuture<String> open(BitSet asked, boolean onlyIfWaiting) {
        Inquest inquest = new Inquest(++opened, asked, onlyIfWaiting);
        open.add(inquest);
        courier.deliver(new Notice.Inquiry(inquest.number), asked);
        courier.schedule(() -> conclude(inquest), Inquest.PATIENCE);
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

    void add(int number, int rank, Statement statement) {
        open.stream().filter(inquest -> inquest.number == number).forEach(inquest -> inquest.add(rank, statement));
    }

    /** Concludes those that wait for nobody who is still present. */
    void review(BitSet present) {
        for (Inquest inquest : List.copyOf(open)) {
            if (!inquest.awaitsAnyOf(present)) {
                conclude(inquest);
            }
        }
    }

    private void conclude(Inquest inquest) {
        if (open.remove(inquest)) {
            inquest.conclude(explanation);
        }
    }
}
