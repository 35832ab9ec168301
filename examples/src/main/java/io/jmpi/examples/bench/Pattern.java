package io.jmpi.examples.bench;

import java.util.function.Supplier;

/** One rank's part in one iteration of a benchmark, at one size. */
interface Pattern {
    /** What an iteration's time is divided by: the messages that the whole job moves in it, or 1 for a collective. */
    default long messages() {
        return 1;
    }

    /** False for the target of one-sided accesses, whose time is left out of the figures. */
    default boolean isTimed() {
        return true;
    }

    /** Collective. Takes the figures of one row from runs of the stopwatch, of which most patterns need one. */
    default Timing measure(Supplier<Timing> stopwatch, AllRanks allRanks) {
        return stopwatch.get();
    }

    /** The pattern without any use of its buffers that would spoil a check. */
    default Pattern checkable() {
        return this;
    }

    /** The timed work. */
    void iterate();

    /** Sets the buffers up for an iteration whose data differs from that of any other round. */
    void prepare(int round);

    /** Whether this rank received what it should have, after {@link #prepare} and {@link #iterate}. */
    boolean verify(int round);
}
