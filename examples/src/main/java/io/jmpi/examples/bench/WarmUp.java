package io.jmpi.examples.bench;

import java.time.Duration;
import java.util.List;

/**
 * Runs every size, round after round, until no rank's JIT has anything left to do. Sizes take different paths through
 * the runtime, and a path first taken during a measurement would throw the compiled code away.
 */
final class WarmUp {
    private static final long ROUND_NANOS = Duration.ofMillis(150).toNanos();
    private static final int QUIET_ROUNDS = 3;

    /** The harness's own methods get hot one by one, for ever, but each compiles in less than this. */
    private static final long QUIET_MILLIS = 3;

    private static final int MAX_GROWTH = 16;

    /**
     * How it went.
     *
     * @param settled false if the time ran out first
     * @param valid false if validation found wrong data
     */
    record Outcome(Duration took, boolean settled, boolean valid) {}

    private final Stopwatch stopwatch;
    private final Consensus consensus;

    WarmUp(Stopwatch stopwatch, Consensus consensus) {
        this.stopwatch = stopwatch;
        this.consensus = consensus;
    }

    /** Collective. */
    Outcome run(List<Trial> trials, Duration limit) throws InterruptedException {
        long start = System.nanoTime();
        boolean valid = true;
        int quietRounds = 0;
        while (quietRounds < QUIET_ROUNDS && !consensus.any(System.nanoTime() - start >= limit.toNanos())) {
            long compiled = Jit.millis();
            for (Trial trial : trials) {
                valid &= exercise(trial.pattern(), ROUND_NANOS / trials.size());
            }
            Jit.awaitIdle();
            quietRounds = consensus.any(Jit.millis() - compiled > QUIET_MILLIS) ? 0 : quietRounds + 1;
        }
        return new Outcome(Duration.ofNanos(System.nanoTime() - start), quietRounds == QUIET_ROUNDS, valid);
    }

    /** Iterates for about {@code nanos}, in runs whose length all ranks agree on. Returns false on wrong data. */
    private boolean exercise(Pattern pattern, long nanos) {
        long deadline = System.nanoTime() + nanos;
        boolean valid = true;
        for (int iterations = 1; iterations > 0; ) {
            long before = System.nanoTime();
            valid &= stopwatch.time(pattern, 0, iterations).valid();
            long now = System.nanoTime();
            double repeatsThatFit = consensus.min((double) (deadline - now) / (now - before));
            iterations = (int) (iterations * Math.min(MAX_GROWTH, repeatsThatFit));
        }
        return valid;
    }
}
