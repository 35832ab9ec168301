package io.jmpi.runtime.rank;

import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.client.SignalReport;
import org.jspecify.annotations.Nullable;

/** Starts and stops a rank's shutdown hook for hang reports, and its {@link MainThreadWatch}. Thread-safe. */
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
            mainWatch = new MainThreadWatch(rank, origin == Membership.Origin.RENDEZVOUS, mpi);
            mainWatch.start();
        }
    }

    /** The caller must not hold the engine's lock. */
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
