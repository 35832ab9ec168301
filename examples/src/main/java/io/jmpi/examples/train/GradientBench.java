package io.jmpi.examples.train;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.train.GradientSynchronizer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;

/**
 * Times the averaging of ResNet-50's gradients, in native memory as a framework holds them. The ways take turns, and
 * every result is checked. Its argument is the number of rounds.
 */
public final class GradientBench {
    /** The way that the others are measured against. */
    public static final String BASELINE = "one allReduce per tensor";

    private static final int WARM_UP_ROUNDS = 3;
    private static final Duration BACKWARD_PASS = Duration.ofMillis(150);

    private final Communicator world;
    private final List<MpiBuffer> gradients = new ArrayList<>();
    private final Map<String, List<Double>> millis = new TreeMap<>();

    private GradientBench(Communicator world, Arena arena) {
        this.world = world;
        for (int count : ResNet50.counts()) {
            gradients.add(MpiBuffer.of(arena.allocate(JAVA_FLOAT, count), Datatype.FLOAT));
        }
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            Map<String, List<Double>> millis = measure(mpi, args.length == 0 ? 15 : Integer.parseInt(args[0]));
            if (mpi.world().rank() == 0) {
                print(millis);
            }
        }
    }

    /** Returns each way's time in each round, at the slowest rank. Collective. */
    public static Map<String, List<Double>> measure(Mpi mpi, int rounds) {
        try (Arena arena = Arena.ofShared()) {
            GradientBench bench = new GradientBench(mpi.world(), arena);
            GradientSynchronizer.Builder builder = GradientSynchronizer.builder(mpi, mpi.world());
            try (GradientSynchronizer plain = builder.build(bench.gradients);
                    GradientSynchronizer compressed =
                            builder.compress(Datatype.BFLOAT16).build(bench.gradients)) {
                for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
                    if (round == 0) {
                        bench.millis.clear();
                    }
                    bench.runRound(round, plain, compressed);
                }
            }
            return bench.millis;
        }
    }

    /** Prints medians, and ratios to the baseline's time in the same round. */
    public static void print(Map<String, List<Double>> millis) {
        List<Double> baseline = millis.getOrDefault(BASELINE, List.of());
        System.out.printf(Locale.ROOT, "%-52s %9s %8s  %s%n", "Way", "ms", "Ratio", "Range");
        millis.forEach((way, times) -> {
            List<Double> ratios = new ArrayList<>();
            for (int round = 0; round < times.size(); round++) {
                ratios.add(times.get(round) / baseline.get(round));
            }
            ratios.sort(null);
            System.out.printf(
                    Locale.ROOT,
                    "%-52s %9.1f %8.2f  %.2f to %.2f%n",
                    way,
                    times.stream().sorted().toList().get(times.size() / 2),
                    ratios.get(ratios.size() / 2),
                    ratios.getFirst(),
                    ratios.getLast());
        });
    }

    private void runRound(int round, GradientSynchronizer plain, GradientSynchronizer compressed) {
        IntConsumer reduce = tensor -> world.allReduce(gradients.get(tensor), Op.AVG);
        IntConsumer handOver = tensor -> plain.ready(tensor, gradients.get(tensor));
        List<Runnable> ways = Arrays.asList(
                () -> time(BASELINE, Duration.ZERO, reduce, () -> {}),
                () -> time("synchroniser", Duration.ZERO, handOver, plain::await),
                () -> time(
                        "synchroniser in bfloat16",
                        Duration.ZERO,
                        tensor -> compressed.ready(tensor, gradients.get(tensor)),
                        compressed::await),
                () -> time(
                        "synchroniser, beyond a backward pass of " + BACKWARD_PASS.toMillis() + " ms",
                        BACKWARD_PASS,
                        handOver,
                        plain::await));
        // The same order on all ranks, and none always comes after the same other.
        Collections.shuffle(ways, new Random(round));
        ways.forEach(Runnable::run);
    }

    /**
     * Notes what a step takes beyond its backward pass. That pass is a sleep, as it is to a CPU whose GPU does the
     * work, and yields the tensors at an even pace.
     */
    private void time(String way, Duration backward, IntConsumer onReady, Runnable end) {
        gradients.forEach(gradient -> fill(gradient.segment(), world.rank() % 2));
        world.barrier();
        long start = System.nanoTime();
        for (int done = 1; done <= gradients.size(); done++) {
            long due = start + backward.toNanos() * done / gradients.size();
            while (due - System.nanoTime() > 0) {
                LockSupport.parkNanos(due - System.nanoTime());
            }
            onReady.accept(gradients.size() - done);
        }
        end.run();
        double[] taken = {(System.nanoTime() - start - backward.toNanos()) / 1e6};
        world.allReduce(MpiBuffer.of(taken), Op.MAX);
        millis.computeIfAbsent(way, _ -> new ArrayList<>()).add(taken[0]);
        float expected = (float) Math.floorDiv(world.size(), 2) / world.size();
        gradients.forEach(gradient -> check(way, gradient.segment(), expected));
    }

    private static void fill(MemorySegment floats, float value) {
        for (long i = 0; i < floats.byteSize() / Float.BYTES; i++) {
            floats.setAtIndex(JAVA_FLOAT, i, value);
        }
    }

    private static void check(String way, MemorySegment floats, float expected) {
        for (long i = 0; i < floats.byteSize() / Float.BYTES; i++) {
            if (!(Math.abs(floats.getAtIndex(JAVA_FLOAT, i) - expected) < 0.004f)) {
                throw new IllegalStateException(
                        way + " gave " + floats.getAtIndex(JAVA_FLOAT, i) + ", not " + expected);
            }
        }
    }
}
