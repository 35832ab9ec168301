package io.jmpi.examples.bench;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of a run of iterations, the same on every rank. Times are in nanoseconds for each message.
 *
 * @param mean the mean of all ranks
 * @param fastest the mean of the fastest rank
 * @param slowest the mean of the slowest rank
 * @param percentiles each rank's {@link Options#percentiles}, averaged
 * @param valid false if validation found wrong data on any rank
 * @param overlap null for other benchmarks
 */
record Timing(
        int iterations,
        double mean,
        double fastest,
        double slowest,
        List<Double> percentiles,
        boolean valid,
        Overlap.@Nullable Figures overlap) {}
