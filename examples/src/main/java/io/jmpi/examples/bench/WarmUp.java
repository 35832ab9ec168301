package io.jmpi.examples.bench;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Runs every size, round after round, until no rank's JIT has anything left to do. Sizes take different paths through
 * the runtime, and a path first taken during a measurement would throw the compiled code away.
 */
final class WarmUp {
    private static final long ROUND_NANOS = Duration.ofMillis(150).toNanos();
    private static final int BUSY_ROUNDS_PER_ROUND = 3;
    private static final int QUIET_ROUNDS = 3;

    /** The benchmark's own methods keep being compiled one by one, but each takes less than this. */
    private static final long QUIET_MILLIS = 3;

    /** C2 takes a method after some 5,000 calls. Until then a quiet compiler is waiting, not finished. */
    private static final int HOT_ITERATIONS = 6_000;

    /** Iterations too slow to reach that count in these rounds spend next to none of their time in bytecode. */
    private static final int HOT_ROUNDS = 25;

    private static final int MAX_GROWTH = 16;
    private static final int COLLECTIONS = 3;
    private static final int GARBAGE_BLOCK_BYTES = 64 << 10;

    /** A collector that never runs must not make the warm-up endless. */
    private static final long MAX_GARBAGE_BYTES = Runtime.getRuntime().maxMemory() / 4;

    @SuppressWarnings("UnusedVariable") // Keeps the JIT from leaving the garbage out.
    private static byte[] garbage = {};

    /**
     * The result of a warm-up.
     *
     * @param settled false if the time ran out first
     * @param valid false if validation found wrong data
     */
    record Outcome(Duration took, boolean settled, boolean valid) {}

    private final Stopwatch stopwatch;
    private final AllRanks allRanks;
    private final Progress progress;
    private boolean valid = true;

    WarmUp(Stopwatch stopwatch, AllRanks allRanks, Progress progress) {
        this.stopwatch = stopwatch;
        this.allRanks = allRanks;
        this.progress = progress;
    }

    /** Collective. */
    Outcome run(List<Trial> trials, Duration limit) throws InterruptedException {
        long start = System.nanoTime();
        if (limit.isPositive()) {
            progress.show(0, limit);
            cycleHeap();
        }
        long[] iterations = new long[trials.size()];
        int quietRounds = 0;
        for (int round = 0; quietRounds < QUIET_ROUNDS; round++) {
            if (allRanks.any(System.nanoTime() - start >= limit.toNanos())) {
                break;
            }
            progress.show(System.nanoTime() - start, limit);
            boolean hot = round >= HOT_ROUNDS || LongStream.of(iterations).allMatch(done -> done >= HOT_ITERATIONS);
            long compiled = Jit.millis();
            for (int i = 0; i < trials.size(); i++) {
                iterations[i] += exercise(trials.get(i).pattern(), ROUND_NANOS / trials.size());
            }
            Jit.awaitIdle();
            boolean compiling = allRanks.any(Jit.millis() - compiled > QUIET_MILLIS);
            quietRounds = hot && !compiling ? quietRounds + 1 : 0;
        }
        progress.end();
        return new Outcome(Duration.ofNanos(System.nanoTime() - start), quietRounds == QUIET_ROUNDS, valid);
    }

    /** Only runs the sizes for that long, and leaves the compilers to fend for themselves. Collective. */
    Outcome runBusily(List<Trial> trials, Duration duration) {
        long start = System.nanoTime();
        while (!allRanks.any(System.nanoTime() - start >= duration.toNanos())) {
            progress.show(System.nanoTime() - start, duration);
            for (Trial trial : trials) {
                exercise(trial.pattern(), ROUND_NANOS / trials.size() / BUSY_ROUNDS_PER_ROUND);
            }
        }
        progress.end();
        return new Outcome(Duration.ofNanos(System.nanoTime() - start), true, valid);
    }

    /** Iterates for about {@code nanos}, in runs whose length all ranks agree on. Returns the iterations done. */
    private long exercise(Pattern pattern, long nanos) {
        long deadline = System.nanoTime() + nanos;
        long done = 0;
        for (int iterations = 1; iterations > 0; ) {
            long before = System.nanoTime();
            valid &= stopwatch.time(pattern, 0, iterations).valid();
            done += iterations;
            long now = System.nanoTime();
            double repeatsThatFit = allRanks.min((double) (deadline - now) / (now - before));
            iterations = (int) (iterations * Math.min(MAX_GROWTH, repeatsThatFit));
        }
        return done;
    }

    /** Makes garbage until some is collected. In a fresh heap, each new request touches a page for the first time. */
    private static void cycleHeap() {
        long goal = collections() + COLLECTIONS;
        for (long made = 0; collections() < goal && made < MAX_GARBAGE_BYTES; made += GARBAGE_BLOCK_BYTES) {
            garbage = new byte[GARBAGE_BLOCK_BYTES];
        }
    }

    private static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionCount)
                .sum();
    }
}
