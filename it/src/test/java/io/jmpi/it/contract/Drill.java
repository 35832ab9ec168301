package io.jmpi.it.contract;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.PersistentRequest;
import io.jmpi.Request;
import io.jmpi.runtime.coll.plan.Collective;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Runs each collective on longs, and compares what this rank gets with a plain sequential computation. From call to
 * call the form and the root change, and so does whether a rank works in place and what memory it passes.
 */
public final class Drill {
    /**
     * Composes the maps x -> ax + b, with a in the upper half and b in the lower. That is associative, but not
     * commutative.
     */
    private static final Op COMPOSE = Op.nonCommutative((left, right, count, type) -> {
        for (long at = 0; at < count * type.extent(); at += type.extent()) {
            right.set(JAVA_LONG, at, compose(left.get(JAVA_LONG, at), right.get(JAVA_LONG, at)));
        }
    });

    private static final long UNTOUCHED = 0x5555_5555_5555_5555L;
    private static final int FORMS = 3;
    private static final long LATENESS_NANOS = 5_000_000;

    private final Communicator ranks;
    private final Allocator allocator;
    private final int rank;
    private final int size;
    private final List<Runnable> releases = new ArrayList<>();
    private int calls;
    private int buffers;

    /** Makes bytes of a kind that depends on {@code choice}, and says how to free them. */
    public interface Allocator {
        MpiBuffer allocate(int choice, long bytes, List<Runnable> releases);
    }

    public Drill(Communicator ranks, Allocator allocator) {
        this.ranks = ranks;
        this.allocator = allocator;
        this.rank = ranks.rank();
        this.size = ranks.size();
    }

    /** On every {@link Kind} of host memory. */
    public static Drill onHost(Mpi mpi, Communicator ranks) {
        return new Drill(ranks, (choice, bytes, releases) -> {
            Kind.Owned owned = Kind.values()[choice % Kind.values().length].allocate(mpi, bytes);
            releases.add(owned::close);
            return owned.buffer();
        });
    }

    public void runAll(int count) {
        Stream.of(Collective.values()).forEach(collective -> run(collective, count));
    }

    public void run(Collective collective, int count) {
        switch (collective) {
            case BARRIER -> barrier();
            case BROADCAST -> broadcast(count);
            case GATHER -> {
                gather(count);
                gatherList(count);
            }
            case SCATTER -> {
                scatter(count);
                scatterList(count);
            }
            case ALL_GATHER -> {
                allGather(count);
                allGatherList(count);
            }
            case ALL_TO_ALL -> {
                allToAll(count);
                allToAllList(count);
            }
            default -> {
                reduction(collective, count, Op.SUM, Long::sum);
                reduction(collective, count, COMPOSE, Drill::compose);
            }
        }
        releases.forEach(Runnable::run);
        releases.clear();
    }

    /** All ranks are on one machine, and so read one clock. */
    private void barrier() {
        if (rank == root()) {
            LockSupport.parkNanos(LATENESS_NANOS);
        }
        long[] lastEntry = {System.nanoTime()};
        call(ranks::barrier, ranks::ibarrier, ranks::barrierInit);
        long exit = System.nanoTime();
        ranks.allReduce(MpiBuffer.of(lastEntry), Op.MAX);
        assertThat(exit).as("rank %d leaves after all have entered", rank).isGreaterThanOrEqualTo(lastEntry[0]);
    }

    private void reduction(Collective collective, int count, Op op, LongBinaryOperator plain) {
        if (collective == Collective.REDUCE_SCATTER) {
            reduceScatter(count, op, plain);
            reduceScatterCounts(count, op, plain);
            return;
        }
        int root = root();
        long[] own = input(rank, 0, count);
        MpiBuffer in = holding(own);
        MpiBuffer out = isInPlace() ? in : blank(count);
        long[] before = read(out);
        int contributors = switch (collective) {
            case REDUCE -> {
                MpiBuffer result = rank == root ? out : null;
                call(
                        () -> ranks.reduce(in, result, op, root),
                        () -> ranks.ireduce(in, result, op, root),
                        () -> ranks.reduceInit(in, result, op, root));
                yield rank == root ? size : 0;
            }
            case SCAN -> {
                call(() -> ranks.scan(in, out, op), () -> ranks.iscan(in, out, op), () -> ranks.scanInit(in, out, op));
                yield rank + 1;
            }
            case EXCLUSIVE_SCAN -> {
                call(
                        () -> ranks.exclusiveScan(in, out, op),
                        () -> ranks.iexclusiveScan(in, out, op),
                        () -> ranks.exclusiveScanInit(in, out, op));
                yield rank;
            }
            default -> {
                call(
                        () -> ranks.allReduce(in, out, op),
                        () -> ranks.iallReduce(in, out, op),
                        () -> ranks.allReduceInit(in, out, op));
                yield size;
            }
        };
        check(collective + " with " + op, out, contributors == 0 ? before : reduced(contributors, 0, count, plain));
        if (in != out) {
            check("the input of " + collective, in, own);
        }
    }

    private void reduceScatter(int count, Op op, LongBinaryOperator plain) {
        MpiBuffer in = holding(input(rank, 0, size * count));
        MpiBuffer out = isInPlace() ? in.slice(calls % 2 * rank * count, count) : blank(count);
        call(
                () -> ranks.reduceScatter(in, out, op),
                () -> ranks.ireduceScatter(in, out, op),
                () -> ranks.reduceScatterInit(in, out, op));
        check("reduceScatter with " + op, out, reduced(size, rank * count, count, plain));
    }

    private void reduceScatterCounts(int count, Op op, LongBinaryOperator plain) {
        long[] counts = counts(each -> uneven(count, each));
        int start = (int) Arrays.stream(counts, 0, rank).sum();
        int own = (int) counts[rank];
        MpiBuffer in = holding(input(rank, 0, (int) LongStream.of(counts).sum()));
        MpiBuffer out = isInPlace() ? in.slice(calls % 2 * start, own) : blank(own);
        call(
                () -> ranks.reduceScatter(in, out, counts, op),
                () -> ranks.ireduceScatter(in, out, counts, op),
                () -> ranks.reduceScatterInit(in, out, counts, op));
        check("reduceScatter by counts with " + op, out, reduced(size, start, own, plain));
    }

    private void broadcast(int count) {
        int root = root();
        MpiBuffer data = rank == root ? holding(input(root, 0, count)) : blank(count);
        call(
                () -> ranks.broadcast(data, root),
                () -> ranks.ibroadcast(data, root),
                () -> ranks.broadcastInit(data, root));
        check("broadcast", data, input(root, 0, count));
    }

    private void gather(int count) {
        int root = root();
        MpiBuffer out = rank == root ? blank(size * count) : null;
        MpiBuffer in =
                fill(out != null && isInPlace() ? out.slice(rank * count, count) : blank(count), input(rank, 0, count));
        call(
                () -> ranks.gather(in, out, root),
                () -> ranks.igather(in, out, root),
                () -> ranks.gatherInit(in, out, root));
        if (out != null) {
            check("gather", out, gathered(0, count));
        }
    }

    private void gatherList(int count) {
        int root = root();
        Spread spread = new Spread(each -> uneven(count, each));
        List<MpiBuffer> out = rank == root ? spread.blocks : null;
        MpiBuffer in = fill(
                out != null && isInPlace() ? out.get(rank) : blank(uneven(count, rank)),
                input(rank, 0, uneven(count, rank)));
        call(
                () -> ranks.gatherv(in, out, root),
                () -> ranks.igatherv(in, out, root),
                () -> ranks.gathervInit(in, out, root));
        if (out != null) {
            spread.check("gather into a list", 0);
        }
    }

    private void scatter(int count) {
        int root = root();
        MpiBuffer in = rank == root ? holding(input(root, 0, size * count)) : null;
        MpiBuffer out = in != null && isInPlace() ? in.slice(rank * count, count) : blank(count);
        call(
                () -> ranks.scatter(in, out, root),
                () -> ranks.iscatter(in, out, root),
                () -> ranks.scatterInit(in, out, root));
        check("scatter", out, input(root, rank * count, count));
    }

    private void scatterList(int count) {
        int root = root();
        List<MpiBuffer> in = rank == root ? new Spread(each -> uneven(count, each)).filled() : null;
        MpiBuffer out = in != null && isInPlace() ? in.get(rank) : blank(uneven(count, rank));
        call(
                () -> ranks.scatterv(in, out, root),
                () -> ranks.iscatterv(in, out, root),
                () -> ranks.scattervInit(in, out, root));
        check("scatter from a list", out, input(root, rank, (int) out.count()));
    }

    private void allGather(int count) {
        MpiBuffer out = blank(size * count);
        MpiBuffer in = fill(isInPlace() ? out.slice(rank * count, count) : blank(count), input(rank, 0, count));
        call(() -> ranks.allGather(in, out), () -> ranks.iallGather(in, out), () -> ranks.allGatherInit(in, out));
        check("allGather", out, gathered(0, count));
    }

    private void allGatherList(int count) {
        Spread spread = new Spread(each -> uneven(count, each));
        List<MpiBuffer> out = spread.blocks;
        MpiBuffer in =
                fill(isInPlace() ? out.get(rank) : blank(uneven(count, rank)), input(rank, 0, uneven(count, rank)));
        call(() -> ranks.allGatherv(in, out), () -> ranks.iallGatherv(in, out), () -> ranks.allGathervInit(in, out));
        spread.check("allGather into a list", 0);
    }

    private void allToAll(int count) {
        MpiBuffer in = holding(input(rank, 0, size * count));
        MpiBuffer out = isInPlace() ? in : blank(size * count);
        call(() -> ranks.allToAll(in, out), () -> ranks.iallToAll(in, out), () -> ranks.allToAllInit(in, out));
        check("allToAll", out, gathered(rank * count, count));
    }

    /** In place, two ranks must have as much for each other. Otherwise they need not. */
    private void allToAllList(int count) {
        int skew = calls % 2 + 1;
        Spread sources = new Spread(to -> uneven(count, rank + skew * to));
        Spread targets = skew == 1 && isInPlace() ? sources : new Spread(from -> uneven(count, from + skew * rank));
        List<MpiBuffer> in = sources.filled();
        List<MpiBuffer> out = targets.blocks;
        call(() -> ranks.allToAllv(in, out), () -> ranks.iallToAllv(in, out), () -> ranks.allToAllvInit(in, out));
        targets.check("allToAll of lists", rank);
    }

    /** Blocks of one buffer in shuffled order, with gaps. */
    private final class Spread {
        final long[] counts;
        final long[] offsets = new long[size];
        final MpiBuffer whole;
        final List<MpiBuffer> blocks;

        Spread(IntUnaryOperator countOf) {
            counts = counts(countOf);
            List<Integer> order =
                    new ArrayList<>(IntStream.range(0, size).boxed().toList());
            Collections.shuffle(order, new Random(31L * calls + rank));
            int end = 1;
            for (int each : order) {
                offsets[each] = end;
                end += (int) counts[each] + each % 3;
            }
            whole = blank(end);
            blocks = whole.slices(offsets, counts);
        }

        /** Block r gets this rank's input from index r on. */
        List<MpiBuffer> filled() {
            IntStream.range(0, size).forEach(each -> fill(blocks.get(each), input(rank, each, (int) counts[each])));
            return blocks;
        }

        void check(String what, int start) {
            long[] expected = untouched((int) whole.count());
            for (int each = 0; each < size; each++) {
                System.arraycopy(
                        input(each, start, (int) counts[each]), 0, expected, (int) offsets[each], (int) counts[each]);
            }
            Drill.this.check(what, whole, expected);
        }
    }

    /** Ranks need not use the same form. */
    private void call(Runnable blocking, Supplier<Request> nonblocking, Supplier<PersistentRequest> persistent) {
        if (++calls % FORMS == 0) {
            persistent.get().start().await();
        } else if ((calls + rank / 4) % 2 == 0) {
            blocking.run();
        } else {
            nonblocking.get().await();
        }
    }

    private int root() {
        return calls * 7 % size;
    }

    private boolean isInPlace() {
        return (calls + rank) % 5 < 2;
    }

    /** Now and then the longs lie 24 bytes apart. */
    private MpiBuffer blank(int count) {
        int choice = buffers++ + rank;
        int extent = choice % 7 == 3 && count < 50_000 ? 3 * Long.BYTES : Long.BYTES;
        MpiBuffer bytes = allocator.allocate(choice, (long) count * extent, releases);
        return fill(
                bytes.as(extent == Long.BYTES ? Datatype.LONG : Datatype.LONG.resized(0, extent), 0, count),
                untouched(count));
    }

    private MpiBuffer holding(long[] values) {
        return fill(blank(values.length), values);
    }

    private void check(String what, MpiBuffer buffer, long[] expected) {
        assertThat(Arrays.mismatch(read(buffer), expected))
                .as("first wrong index after %s, call %d, at rank %d of %d, in %s", what, calls, rank, size, buffer)
                .isEqualTo(-1);
    }

    private long[] counts(IntUnaryOperator countOf) {
        return IntStream.range(0, size).map(countOf).asLongStream().toArray();
    }

    private long[] gathered(int start, int count) {
        return IntStream.range(0, size)
                .mapToObj(each -> input(each, start, count))
                .flatMapToLong(LongStream::of)
                .toArray();
    }

    private static long[] reduced(int contributors, int start, int count, LongBinaryOperator plain) {
        long[] result = input(0, start, count);
        for (int each = 1; each < contributors; each++) {
            long[] next = input(each, start, count);
            Arrays.setAll(result, i -> plain.applyAsLong(result[i], next[i]));
        }
        return result;
    }

    private static int uneven(int count, int choice) {
        return new int[] {count, 0, count / 2, count + 1}[choice % 4];
    }

    /** The upper half is odd, so that no composition forgets its earlier operands. */
    private static long[] input(int rank, int start, int count) {
        long[] values = new long[count];
        Arrays.setAll(
                values,
                i -> Long.rotateLeft((start + i + 1L) * (2L * rank + 1) * 0x9E37_79B9_7F4A_7C15L, rank + 7) | 1L << 32);
        return values;
    }

    private static long compose(long first, long second) {
        int scale = (int) (second >> 32);
        return (long) (scale * (int) (first >> 32)) << 32 | Integer.toUnsignedLong(scale * (int) first + (int) second);
    }

    private static long[] untouched(int count) {
        long[] values = new long[count];
        Arrays.fill(values, UNTOUCHED);
        return values;
    }

    private static MpiBuffer fill(MpiBuffer buffer, long[] values) {
        buffer.copyFrom(MpiBuffer.of(values));
        return buffer;
    }

    private static long[] read(MpiBuffer buffer) {
        long[] values = new long[(int) buffer.count()];
        buffer.copyTo(MpiBuffer.of(values));
        return values;
    }
}
