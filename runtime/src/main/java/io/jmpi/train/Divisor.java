package io.jmpi.train;

/**
 * Says what the sum of the gradients is divided by, once some ranks have run out of data. Pass it to
 * {@link GradientSynchronizer.Builder#unevenInputs(Divisor)}.
 */
public enum Divisor {
    /** Divides by the number of all ranks. Every sample then has the same weight, and the last updates are smaller. */
    ALL_RANKS,

    /** Divides by the number of ranks that still have data. The last steps are then those of a smaller job. */
    ACTIVE_RANKS
}
