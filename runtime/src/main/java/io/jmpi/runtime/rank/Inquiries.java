package io.jmpi.runtime.rank;

import io.jmpi.runtime.bootstrap.HangReports;
import io.jmpi.runtime.bootstrap.Membership;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The hang reports that this rank has asked its coordinator for. Thread-safe. */
public final class Inquiries {
    private final Membership membership;
    private final AtomicInteger numbers = new AtomicInteger();
    private final Map<Integer, CompletableFuture<String>> awaited = new ConcurrentHashMap<>();

    Inquiries(Membership membership) {
        this.membership = membership;
    }

    public String awaitReport() {
        return HangReports.await(ask(Duration.ZERO));
    }

    /** Logs a report, unless another rank's wait has just had one made. Does not wait for it. */
    void reportStall(String call, Duration waited) {
        var _ = ask(waited.dividedBy(4)).thenAccept(report -> {
            if (!report.isEmpty()) {
                System.getLogger("io.jmpi")
                        .log(
                                System.Logger.Level.WARNING,
                                "Rank " + membership.rank() + " has waited " + waited.toSeconds() + " s in " + call
                                        + ", and goes on waiting. The setting stall.seconds governs this warning.\n"
                                        + report);
            }
        });
    }

    void onReport(int number, String report) {
        CompletableFuture<String> asker = awaited.remove(number);
        if (asker != null) {
            asker.complete(report);
        }
    }

    private CompletableFuture<String> ask(Duration unlessWithin) {
        int number = numbers.incrementAndGet();
        CompletableFuture<String> report = new CompletableFuture<>();
        awaited.put(number, report);
        membership.askForReport(number, unlessWithin);
        return report;
    }
}
