package io.jmpi.examples.bench;

import io.jmpi.Mpi;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Warms up, then measures and prints one size after another. */
record Sweep(Mpi mpi, Options options, List<Trial> trials) {
    private static final int MAX_ATTEMPTS = 3;

    /** A measurement is repeated if a JIT was at work for more than this part of it. */
    private static final double TOLERATED_COMPILATION = 0.05;

    /** Collective. Returns false if validation found wrong data. */
    boolean run(PrintWriter out, PrintWriter err) throws InterruptedException {
        // Untouched pages would all be the kernel's one page of zeros, which never leaves the cache.
        trials.getLast().pattern().prepare(0);
        try (Consensus consensus = new Consensus(mpi)) {
            Stopwatch stopwatch = new Stopwatch(mpi.world(), consensus, options);
            WarmUp.Outcome warmUp = new WarmUp(stopwatch, consensus).run(trials, options.jitWarmUp());
            if (!warmUp.settled() && options.jitWarmUp().isPositive()) {
                err.println("Warning: the JIT had not settled when the warm-up ended. Raise --jit-warmup");
            }

            Report report = new Report(options, mpi.world().size(), transports());
            report.header(warmUp.took()).forEach(out::println);
            boolean valid = warmUp.valid();
            for (Trial trial : trials) {
                Timing timing = measure(trial, stopwatch, consensus);
                out.println(report.row(trial.size(), timing));
                out.flush();
                valid &= timing.valid();
            }
            return valid;
        }
    }

    /** Whether to try again depends on the compilers alone, never on the figure. */
    private Timing measure(Trial trial, Stopwatch stopwatch, Consensus consensus) throws InterruptedException {
        for (int attempt = 1; ; attempt++) {
            long start = System.nanoTime();
            long compiled = Jit.millis();
            Supplier<Timing> once = () ->
                    stopwatch.time(trial.pattern(), options.skipped(trial.size()), options.iterations(trial.size()));
            Timing timing = trial.pattern().measure(once, consensus, options);
            long took = System.nanoTime() - start;
            if (attempt == MAX_ATTEMPTS
                    || !timing.valid()
                    || options.jitWarmUp().isZero()) {
                return timing;
            }
            Jit.awaitIdle();
            long compiling = Duration.ofMillis(Jit.millis() - compiled).toNanos();
            if (!consensus.any(compiling > took * TOLERATED_COMPILATION)) {
                return timing;
            }
        }
    }

    /** The transports from this rank to the others. */
    private String transports() {
        int size = mpi.world().size();
        return IntStream.range(0, size)
                .filter(rank -> size == 1 || rank != mpi.world().rank())
                .mapToObj(mpi::transportTo)
                .distinct()
                .collect(Collectors.joining("+"));
    }
}
