package io.jmpi.examples.bench;

import io.jmpi.Communicator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Times iterations of a pattern. The warm-up runs this same code, so the JIT compiles what is later measured. */
final class Stopwatch {
    /** Short enough that the loop is compiled as a method during the warm-up, not replaced on the stack later. */
    private static final int BATCH = 16;

    private final Communicator world;
    private final AllRanks allRanks;
    private final List<Integer> percentiles;
    private final boolean validating;
    private int round;
    private boolean corrupted;

    Stopwatch(Communicator world, AllRanks allRanks, Options options) {
        this.world = world;
        this.allRanks = allRanks;
        this.percentiles = options.percentiles();
        this.validating = options.validating;
    }

    /** Collective. */
    Timing time(Pattern pattern, int skipped, int iterations) {
        long[] samples = new long[percentiles.isEmpty() ? 0 : iterations];
        corrupted = false;
        world.barrier();
        repeat(pattern, skipped);
        world.barrier();
        // Reading the clock costs a good part of a short message, so it is read per iteration only when it must be.
        long nanos =
                validating || samples.length > 0 ? timeEach(pattern, iterations, samples) : repeat(pattern, iterations);

        double mean = (double) nanos / iterations / pattern.messages();
        boolean timed = pattern.isTimed();
        return new Timing(
                iterations,
                allRanks.mean(mean, timed),
                allRanks.min(timed ? mean : Double.MAX_VALUE),
                allRanks.max(timed ? mean : 0),
                percentiles(samples, pattern),
                !allRanks.any(corrupted),
                null);
    }

    /** Collective. Finds how many iterations take about that long, by runs that also serve as the untimed ones. */
    int iterationsIn(Duration duration, Pattern pattern) {
        for (int iterations = 1; ; iterations *= 4) {
            world.barrier();
            double part = allRanks.max((double) repeat(pattern, iterations) / duration.toNanos());
            if (part > 1.0 / 8 || iterations > Options.MAX_SAMPLES) {
                return (int) Math.clamp(iterations / part, 1, Options.MAX_SAMPLES);
            }
        }
    }

    /** Collective. Runs one untimed iteration, and returns whether all its data arrived. */
    boolean validate(Pattern pattern) {
        corrupted = false;
        timeValidated(pattern.checkable());
        return !allRanks.any(corrupted);
    }

    /** The nearest-rank percentile. */
    static long percentile(long[] sorted, int thousandths) {
        return sorted[(int) Math.ceilDiv((long) sorted.length * thousandths, 1000) - 1];
    }

    private List<Double> percentiles(long[] samples, Pattern pattern) {
        Arrays.sort(samples);
        List<Double> times = new ArrayList<>();
        for (int thousandths : percentiles) {
            times.add(allRanks.mean((double) percentile(samples, thousandths) / pattern.messages(), pattern.isTimed()));
        }
        return times;
    }

    private static long repeat(Pattern pattern, int iterations) {
        long start = System.nanoTime();
        for (int left = iterations; left > 0; left -= BATCH) {
            batch(pattern, Math.min(left, BATCH));
        }
        return System.nanoTime() - start;
    }

    private static void batch(Pattern pattern, int iterations) {
        for (int i = 0; i < iterations; i++) {
            pattern.iterate();
        }
    }

    private long timeEach(Pattern pattern, int iterations, long[] samples) {
        long total = 0;
        for (int i = 0; i < iterations; i++) {
            long nanos = validating ? timeValidated(pattern) : timeOne(pattern);
            total += nanos;
            if (i < samples.length) {
                samples[i] = nanos;
            }
        }
        return total;
    }

    private long timeValidated(Pattern pattern) {
        round = (round + 1) & Integer.MAX_VALUE;
        pattern.prepare(round);
        world.barrier();
        long nanos = timeOne(pattern);
        corrupted |= !pattern.verify(round);
        return nanos;
    }

    private static long timeOne(Pattern pattern) {
        long start = System.nanoTime();
        pattern.iterate();
        return System.nanoTime() - start;
    }
}
