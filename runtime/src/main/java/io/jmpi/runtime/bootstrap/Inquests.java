package io.jmpi.runtime.bootstrap;

import io.jmpi.runtime.diagnosis.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

/** The hang reports of one job that are being made. Not thread-safe. */
final class Inquests {
    private final int size;
    private final Job.Courier courier;
    private final IntFunction<String> silence;
    private final List<Inquest> open = new ArrayList<>();
    private int opened;
    private long lastStall;
    private boolean hasStalled;

    /** {@code silence} gives the state of a rank that has made no statement. */
    Inquests(int size, Job.Courier courier, IntFunction<String> silence) {
        this.size = size;
        this.courier = courier;
        this.silence = silence;
    }

    CompletableFuture<String> open(BitSet asked) {
        Inquest inquest = new Inquest(++opened, asked);
        open.add(inquest);
        courier.deliver(new Notice.Inquiry(inquest.number), asked);
        courier.schedule(() -> conclude(inquest), Inquest.PATIENCE);
        review(asked);
        return inquest.report;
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
            inquest.conclude(size, silence);
        }
    }
}
