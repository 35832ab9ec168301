package io.jmpi.examples.bench;

import io.jmpi.Communicator;
import io.jmpi.Op;
import io.jmpi.Request;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** A nonblocking allReduce around as much computation as the allReduce takes alone. */
final class Overlap implements Pattern {
    private final Communicator world;
    private final Slots slots;
    private final Pattern checker;
    private final boolean sleeps;
    private long computeNanos;
    private long exposedNanos;
    private long iterations;

    /**
     * Means of all ranks, in nanoseconds.
     *
     * @param pure the time of an allReduce that is awaited at once
     * @param exposed the time that the caller still spends in it with computation between
     */
    record Figures(double pure, double exposed) {
        double percent() {
            return 100 * Math.max(0, 1 - exposed / pure);
        }
    }

    Overlap(Communicator world, Slots slots) {
        this.world = world;
        this.slots = slots;
        this.sleeps = slots.options().sleeping;
        this.checker = CollectivePattern.allReduce(world, slots);
    }

    /** Times the pattern without computation, and then with it. */
    @Override
    public Timing measure(Supplier<Timing> stopwatch, AllRanks allRanks) {
        computeNanos = 0;
        Timing alone = stopwatch.get();
        computeNanos = (long) alone.mean();
        exposedNanos = 0;
        iterations = 0;
        Timing overall = stopwatch.get();
        Figures figures = new Figures(alone.mean(), allRanks.mean((double) exposedNanos / iterations, true));
        return new Timing(
                overall.iterations(),
                overall.mean(),
                overall.fastest(),
                overall.slowest(),
                overall.percentiles(),
                alone.valid() && overall.valid(),
                figures);
    }

    @Override
    public void iterate() {
        long start = System.nanoTime();
        Request request = world.iallReduce(slots.in(), slots.out(), Op.SUM);
        long computed = compute();
        request.await();
        exposedNanos += System.nanoTime() - start - computed;
        iterations++;
    }

    @Override
    public void prepare(int round) {
        checker.prepare(round);
    }

    @Override
    public boolean verify(int round) {
        return checker.verify(round);
    }

    /** Makes no call of jmpi, and returns how long it took. */
    private long compute() {
        long start = System.nanoTime();
        long elapsed = 0;
        for (; elapsed < computeNanos; elapsed = System.nanoTime() - start) {
            if (sleeps) {
                LockSupport.parkNanos(computeNanos - elapsed);
            }
        }
        return elapsed;
    }
}
