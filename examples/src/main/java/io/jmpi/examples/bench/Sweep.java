package io.jmpi.examples.bench;

import io.jmpi.Mpi;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Warms up, then measures and prints one size after another. */
record Sweep(Mpi mpi, Options options, List<Trial> trials) {
    private static final int MAX_ATTEMPTS = 3;

    /** A measurement is repeated if a JIT was at work for more than this part of it. */
    private static final double TOLERATED_COMPILATION = 0.05;

    /** Collective. Returns false if validation found wrong data. */
    boolean run(PrintWriter out, PrintWriter err) throws InterruptedException {
        // Untouched pages would all be the kernel's one page of zeros, which never leaves the cache.
        trials.getLast().pattern().prepare(0);
        try (AllRanks allRanks = new AllRanks(mpi)) {
            Stopwatch stopwatch = new Stopwatch(mpi.world(), allRanks, options);
            boolean busy = options.busyWarmUp().isPositive();
            WarmUp warming = new WarmUp(stopwatch, allRanks, new Progress(options.showsProgress ? err : null));
            WarmUp.Outcome warmUp =
                    busy ? warming.runBusily(trials, options.busyWarmUp()) : warming.run(trials, options.jitWarmUp());
            if (!warmUp.settled() && options.jitWarmUp().isPositive()) {
                err.println("Warning: the JIT had not settled when the warm-up ended. Raise --jit-warmup");
            }

            Report report = new Report(options, mpi.world().size(), transports());
            report.header(warmUp.took()).forEach(out::println);
            Path turns = options.turns;
            if (turns != null) {
                takeTurns(
                        turns, trial -> out.println(report.row(trial.size(), measureOnce(trial, stopwatch, allRanks))));
                return warmUp.valid() && isStillValid(stopwatch);
            }
            boolean valid = warmUp.valid();
            for (Trial trial : trials) {
                Timing timing = measure(trial, stopwatch, allRanks);
                out.println(report.row(trial.size(), timing));
                out.flush();
                valid &= timing.valid();
            }
            return valid && (!busy || isStillValid(stopwatch));
        }
    }

    /** Runs every size once more, and checks every byte. */
    private boolean isStillValid(Stopwatch stopwatch) {
        return trials.stream().allMatch(trial -> stopwatch.validate(trial.pattern()));
    }

    /** Whether to try again depends on the compilers alone, never on the figure. */
    private Timing measure(Trial trial, Stopwatch stopwatch, AllRanks allRanks) throws InterruptedException {
        for (int attempt = 1; ; attempt++) {
            long start = System.nanoTime();
            long compiled = Jit.millis();
            Timing timing = measureOnce(trial, stopwatch, allRanks);
            long took = System.nanoTime() - start;
            if (attempt == MAX_ATTEMPTS
                    || !timing.valid()
                    || options.jitWarmUp().isZero()) {
                return timing;
            }
            Jit.awaitIdle();
            long compiling = Duration.ofMillis(Jit.millis() - compiled).toNanos();
            if (!allRanks.any(compiling > took * TOLERATED_COMPILATION)) {
                return timing;
            }
        }
    }

    private Timing measureOnce(Trial trial, Stopwatch stopwatch, AllRanks allRanks) {
        Duration duration = options.duration();
        int skipped = duration == null ? options.skipped(trial.size()) : 0;
        int iterations =
                duration == null ? options.iterations(trial.size()) : stopwatch.iterationsIn(duration, trial.pattern());
        return trial.pattern().measure(() -> stopwatch.time(trial.pattern(), skipped, iterations), allRanks);
    }

    /** Sleeps on this rank's pipe, and measures each size that comes through it. */
    private void takeTurns(Path pipes, Consumer<Trial> measure) {
        try (Stream<String> sizes =
                Files.lines(pipes.resolve(Integer.toString(mpi.world().rank())))) {
            sizes.forEach(size -> trials.stream()
                    .filter(trial -> trial.size() == Long.parseLong(size))
                    .forEach(measure));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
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
