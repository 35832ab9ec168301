package io.jmpi.runtime.rank;

import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.client.SignalReport;
import org.jspecify.annotations.Nullable;

/** Starts and stops the parts that keep a rank from hanging in silence. Thread-safe. */
final class Watchdog {
    private final Rank rank;
    private final Membership.Origin origin;

    // Guarded by this.
    private @Nullable SignalReport signalReport;
    private @Nullable MainThreadWatch mainWatch;
    private boolean stopped;

    Watchdog(Rank rank, Membership membership) {
        this.rank = rank;
        this.origin = membership.origin();
    }

    /** Begins to watch. {@code mpi} is the object that the program has to close. */
    synchronized void start(Object mpi) {
        if (stopped) {
            return;
        }
        // Under jmpirun it is the launcher that gets the signal, and prints the report.
        if (origin != Membership.Origin.JMPIRUN) {
            signalReport = new SignalReport(rank.hangReports()::askAfterSignal);
            signalReport.install();
        }
        // A job that lies within one JVM has no other process that could be left waiting.
        if (origin != Membership.Origin.THREADS) {
            mainWatch = new MainThreadWatch(rank, isEmbedded(), mpi);
            mainWatch.start();
        }
    }

    /** Whether there is no launcher that would tell the user why this rank has failed. */
    private boolean isEmbedded() {
        return origin == Membership.Origin.RENDEZVOUS;
    }

    /** Releases all that it holds. The caller must not hold the engine's lock. */
    synchronized void stop() {
        stopped = true;
        rank.hangReports().close();
        if (signalReport != null) {
            signalReport.remove();
        }
        if (mainWatch != null) {
            mainWatch.stop();
        }
    }
}
