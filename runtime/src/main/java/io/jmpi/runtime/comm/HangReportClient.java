package io.jmpi.runtime.comm;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.diagnosis.HangReport;
import io.jmpi.sys.NonBlocking;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/** Asks the coordinator for hang reports, and logs those that come unasked. Thread-safe. */
public final class HangReportClient {
    private final Membership membership;
    private final IdleDetector idleDetector;
    private final AtomicInteger numbers = new AtomicInteger(HangReport.DEADLOCK_NUMBER);
    private final Map<Integer, CompletableFuture<String>> awaited = new ConcurrentHashMap<>();
    private volatile boolean closed;

    HangReportClient(Membership membership, IdleDetector idleDetector) {
        this.idleDetector = idleDetector;
        this.membership = membership;
    }

    public String awaitReport() {
        assert NonBlocking.mayBlock("waiting for a hang report");
        return HangReport.await(ask(number -> new ClientMessage.ReportRequest(number, Duration.ZERO)));
    }

    /** Asks for a report before a signal or an interrupt ends the job. It is empty unless ranks are waiting. */
    public CompletableFuture<String> askAfterSignal() {
        return ask(ClientMessage.SignalReportRequest::new);
    }

    /**
     * Whether every rank has waited for a second or two, without a timeout and with nothing in flight. It never blocks
     * and logs nothing. The answer comes in the background, so a caller asks again in each slice of its long wait.
     */
    public boolean isJobDeadlocked() {
        return idleDetector.isJobDeadlocked();
    }

    /** Whether this rank can still get answers. */
    public boolean isOpen() {
        return !closed;
    }

    /** Logs a report, unless another rank's wait has just had one made. Does not wait for it. */
    void reportStall(String call, Duration waited) {
        var _ = ask(number -> new ClientMessage.ReportRequest(number, waited.dividedBy(4)))
                .thenAccept(report -> {
                    if (!report.isEmpty()) {
                        warn("Rank " + membership.rank() + " has waited " + waited.toSeconds() + " s in " + call
                                + ", and goes on waiting. The setting stall.seconds governs this warning.\n" + report);
                    }
                });
    }

    public void onReport(int number, String report) {
        if (number == HangReport.DEADLOCK_NUMBER) {
            warn("Every rank is waiting and no message is in flight, so the job seems to be deadlocked."
                    + " It goes on waiting.\n" + report);
            return;
        }
        CompletableFuture<String> asker = awaited.remove(number);
        if (asker != null) {
            asker.complete(report);
        }
    }

    /** Releases the threads that wait for a report, since none will come. */
    public void close() {
        closed = true;
        for (int number : List.copyOf(awaited.keySet())) {
            CompletableFuture<String> asker = awaited.remove(number);
            if (asker != null) {
                asker.completeExceptionally(new MpiException("this rank is no longer in its job"));
            }
        }
    }

    private CompletableFuture<String> ask(IntFunction<ClientMessage> request) {
        int number = numbers.incrementAndGet();
        CompletableFuture<String> report = new CompletableFuture<>();
        awaited.put(number, report);
        if (closed) {
            close();
        } else {
            membership.send(request.apply(number));
        }
        return report;
    }

    private static void warn(String text) {
        System.getLogger("io.jmpi").log(System.Logger.Level.WARNING, text);
    }
}
