package io.jmpi.runtime.rank;

import io.jmpi.runtime.bootstrap.Membership;

/** Looks out for the ways in which a rank could hang in silence. Thread-safe. */
@SuppressWarnings("UnusedVariable")
final class Watchdog {
    Watchdog(Rank rank, Membership membership) {}

    /** Begins to watch. {@code mpi} is the object that the program has to close. */
    void start(Object mpi) {}

    /** Notes that a thread other than the rank's first has called jmpi. */
    void noteCaller() {}

    /** Releases all that it holds. The caller must not hold the engine's lock. */
    void stop() {}
}
