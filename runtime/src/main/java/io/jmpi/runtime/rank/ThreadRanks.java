package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.Memberships;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.comm.HangReportClient;
import io.jmpi.runtime.diagnosis.HangReport;
import io.jmpi.runtime.settings.Settings;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One run of {@code Mpi.runThreads}: a job whose ranks are threads of this JVM. */
public final class ThreadRanks {
    private final Settings settings;
    private final Body body;
    private final Queue<HangReportClient> joined = new ConcurrentLinkedQueue<>();
    private final AtomicInteger failureCount = new AtomicInteger();

    /** Starts a rank that has just joined, and runs the program on it. */
    @FunctionalInterface
    public interface Body {
        void run(Rank rank) throws Exception;
    }

    /** One rank's thread, and what it threw. Storing that allocates nothing, since the heap may be full. */
    private final class RankRun implements Runnable {
        final Membership membership;
        final Thread thread;

        @Nullable
        Throwable thrown;

        /** How many ranks had failed before this one. */
        int order;

        RankRun(Membership membership) {
            this.membership = membership;
            this.thread = Thread.ofPlatform()
                    .name("jmpi-rank-" + membership.rank())
                    .daemon()
                    .unstarted(this);
        }

        @Override
        public void run() {
            Rank rank = null;
            try {
                rank = Rank.join(membership, settings);
                joined.add(rank.hangReports);
                body.run(rank);
                rank.leave();
            } catch (Throwable e) {
                fail(rank, e);
            }
        }

        void fail(@Nullable Rank rank, Throwable cause) {
            // Recorded before the others hear of it, so that the cause comes before its consequences.
            thrown = cause;
            order = failureCount.getAndIncrement();
            try {
                if (rank != null) {
                    rank.fail("it threw " + cause);
                }
            } finally {
                // The rank may not exist, or may have thrown before it told the others. Otherwise this does nothing.
                membership.fail("it threw " + cause);
            }
        }
    }

    public ThreadRanks(Settings settings, Body body) {
        this.settings = settings;
        this.body = body;
    }

    public void run(int size) {
        if (size < 1) {
            throw new IllegalArgumentException("a job cannot have " + size + " ranks; give 1 or more");
        }
        List<RankRun> ranks =
                Memberships.forThreads(size).stream().map(RankRun::new).toList();
        for (RankRun rank : ranks) {
            try {
                rank.thread.start();
            } catch (OutOfMemoryError noThread) {
                // The job cannot form now, so the ranks that wait for it must be released.
                rank.fail(null, noThread);
                break;
            }
        }

        if (!tryJoinAll(ranks)) {
            throw interrupt(ranks);
        }
        if (failureCount.get() > 0) {
            rethrow(ranks.stream()
                    .filter(rank -> rank.thrown != null)
                    .sorted(Comparator.comparingInt(rank -> rank.order))
                    .toList());
        }
    }

    /** Returns false if the caller is interrupted first. */
    private static boolean tryJoinAll(List<RankRun> ranks) {
        try {
            for (RankRun rank : ranks) {
                rank.thread.join();
            }
            return true;
        } catch (InterruptedException e) {
            return false;
        }
    }

    /** Shows what the ranks wait for, passes the caller's interrupt on to them, and waits until they have ended. */
    private MpiException interrupt(List<RankRun> ranks) {
        String message = "runThreads was interrupted";
        try {
            String report = joined.stream()
                    .filter(HangReportClient::isOpen)
                    .findFirst()
                    .map(client -> HangReport.awaitBriefly(client.askAfterSignal()))
                    .orElse("");
            if (!report.isEmpty()) {
                // Logged as well, since a test framework that interrupts a test discards its exception.
                message += " while ranks were waiting.\n" + report;
                System.getLogger("io.jmpi").log(System.Logger.Level.WARNING, message);
            }
        } finally {
            do {
                ranks.forEach(rank -> rank.thread.interrupt());
            } while (!tryJoinAll(ranks));
            Thread.currentThread().interrupt();
        }
        return new MpiException(message, new InterruptedException());
    }

    private static void rethrow(List<RankRun> failed) {
        Throwable first = Objects.requireNonNull(failed.getFirst().thrown);
        Throwable result = first instanceof RuntimeException || first instanceof Error
                ? first
                : new MpiException("rank " + failed.getFirst().membership.rank() + " threw " + first, first);
        for (RankRun later : failed.subList(1, failed.size())) {
            if (!result.equals(later.thrown)) {
                result.addSuppressed(later.thrown);
            }
        }
        if (result instanceof Error error) {
            throw error;
        }
        throw (RuntimeException) result;
    }
}
