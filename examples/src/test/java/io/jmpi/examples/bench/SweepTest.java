package io.jmpi.examples.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Mpi;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs the benchmarks with ranks as threads, where a test can tamper with what arrives. */
class SweepTest {
    private record Outcome(boolean valid, String table) {}

    /** A pattern whose iteration has been replaced. */
    private record Tampered(Pattern real, Runnable iteration) implements Pattern {
        @Override
        public long messages() {
            return real.messages();
        }

        @Override
        public Timing measure(Supplier<Timing> stopwatch, AllRanks allRanks) {
            return real.measure(stopwatch, allRanks);
        }

        @Override
        public void iterate() {
            iteration.run();
        }

        @Override
        public void prepare(int round) {
            real.prepare(round);
        }

        @Override
        public boolean verify(int round) {
            return real.verify(round);
        }
    }

    @ParameterizedTest
    @EnumSource(names = "BARRIER", mode = EnumSource.Mode.EXCLUDE)
    void everyBenchmarkPassesInEveryKindOfMemory(Benchmark benchmark) {
        for (BufferKind memory : EnumSet.range(BufferKind.HEAP, BufferKind.ALLOCATE)) {
            Outcome outcome = sweep(benchmark + " --memory " + memory, (pattern, _) -> pattern.iterate());
            assertThat(outcome.valid()).isTrue();
            assertThat(outcome.table()).contains("memory: " + memory, "Pass").doesNotContain("Fail");
        }
    }

    @ParameterizedTest
    @EnumSource(names = "BARRIER", mode = EnumSource.Mode.EXCLUDE)
    void oneWrongBitOnAnotherRankFails(Benchmark benchmark) {
        Outcome outcome = sweep(benchmark.toString(), (pattern, slots) -> {
            pattern.iterate();
            MemorySegment last = slots.incoming().getLast().segment();
            long end = last.byteSize() - 1;
            last.set(JAVA_BYTE, end, (byte) (last.get(JAVA_BYTE, end) ^ 1));
        });
        assertThat(outcome.valid()).isFalse();
        assertThat(outcome.table()).contains("Fail").doesNotContain("Pass");
    }

    @ParameterizedTest
    @EnumSource(names = "BARRIER", mode = EnumSource.Mode.EXCLUDE)
    void dataThatNeverArrivesFails(Benchmark benchmark) {
        Outcome outcome = sweep(benchmark.toString(), (pattern, slots) -> {
            MemorySegment first = slots.incoming().getFirst().segment();
            byte[] before = first.toArray(JAVA_BYTE);
            pattern.iterate();
            first.copyFrom(MemorySegment.ofArray(before));
        });
        assertThat(outcome.valid()).isFalse();
    }

    @Test
    void percentilesAreByNearestRank() {
        long[] samples = LongStream.rangeClosed(1, 200).toArray();
        assertThat(Stopwatch.percentile(samples, 500)).isEqualTo(100);
        assertThat(Stopwatch.percentile(samples, 990)).isEqualTo(198);
        assertThat(Stopwatch.percentile(new long[] {7}, 990)).isEqualTo(7);
    }

    @Test
    void metricsUseOsusUnits() {
        assertThat(Metric.TIME.of(500, 8)).isEqualTo(0.5);
        assertThat(Metric.BYTE_RATE.of(500, 8)).isEqualTo(16);
        assertThat(Metric.MESSAGES.of(500, 8)).isEqualTo(2e6);
    }

    /** What rank 0 reports when rank 1 iterates as given. */
    private static Outcome sweep(String arguments, BiConsumer<Pattern, Slots> rankOne) {
        Benchmark benchmark = OptionsTest.parse(arguments).benchmark;
        String sizes = benchmark.style == Benchmark.Style.ONE_ELEMENT
                ? "8"
                : benchmark.datatype.byteSize() == 8 ? "16:32" : "12:24";
        Options options = OptionsTest.parse(arguments + " -c -i 3 --jit-warmup 0 -m " + sizes);
        StringWriter table = new StringWriter();
        AtomicBoolean valid = new AtomicBoolean();
        Mpi.runThreads(2, mpi -> {
            boolean first = mpi.world().rank() == 0;
            try (MessageMemory buffers = new MessageMemory(mpi, options)) {
                List<Trial> trials = options.sizes().stream()
                        .map(size -> {
                            Slots slots = buffers.slots(size);
                            Pattern real = options.benchmark.pattern(mpi.world(), slots);
                            return new Trial(
                                    size, first ? real : new Tampered(real, () -> rankOne.accept(real, slots)));
                        })
                        .toList();
                PrintWriter out = new PrintWriter(first ? table : new StringWriter());
                boolean passed = new Sweep(mpi, options, trials).run(out, out);
                if (first) {
                    valid.set(passed);
                }
            }
        });
        return new Outcome(valid.get(), table.toString());
    }
}
