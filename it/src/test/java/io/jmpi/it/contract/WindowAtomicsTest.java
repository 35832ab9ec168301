package io.jmpi.it.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Window;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Updates and locks, whether the processor, the provider or an active message makes them. */
@OnEveryNetwork
record WindowAtomicsTest(Network network) {
    private static final int RANKS = 4;

    private static final List<Datatype> TYPES = List.of(
            Datatype.BYTE,
            Datatype.UINT8,
            Datatype.SHORT,
            Datatype.UINT16,
            Datatype.INT,
            Datatype.UINT32,
            Datatype.LONG,
            Datatype.UINT64,
            Datatype.FLOAT,
            Datatype.DOUBLE,
            Datatype.FLOAT16,
            Datatype.BFLOAT16,
            Datatype.BOOLEAN);

    /**
     * The reference is allReduce, whose own tests compare it with plain Java. Random bits include NaNs and extremes.
     */
    @Test
    void everyUpdateGivesWhatTheReductionDoes() {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            int bytes = 8 * 61;
            try (Window window = Window.allocate(world, Datatype.BYTE, bytes)) {
                for (Datatype type : TYPES) {
                    for (Op op : opsOn(type)) {
                        MpiBuffer own = random(bytes, type, world.rank());
                        MpiBuffer expected = Payloads.empty(bytes).as(type);
                        MpiBuffer before = Payloads.empty(bytes).as(type);
                        world.allReduce(own, expected, op);
                        own.copyTo(window.buffer());
                        window.fence();
                        window.getAccumulate(own, before, 1 - world.rank(), 0, op);
                        window.fence();
                        assertThat(bytesOf(before))
                                .as("fetched by %s on %s", op, type)
                                .isEqualTo(bytesOf(random(bytes, type, 1 - world.rank())));
                        assertThat(canonical(window.buffer().as(type)))
                                .as("%s on %s", op, type)
                                .isEqualTo(canonical(expected));
                    }
                }
            }
        });
    }

    @Test
    void concurrentUpdatesLoseNothing() {
        for (Kind kind : List.of(Kind.ALLOCATED, Kind.FOREIGN, Kind.HEAP)) {
            Set<Long> tickets = ConcurrentHashMap.newKeySet();
            network.run(RANKS, mpi -> {
                try (Kind.Owned memory = kind.allocate(mpi, 32);
                        Window window = Window.create(mpi.world(), memory.buffer())) {
                    window.lockAll();
                    for (int round = 0; round < 100; round++) {
                        tickets.add(fetchAndAdd(window, 0));
                        window.accumulate(MpiBuffer.of(new double[] {0.5}), 0, 8, Op.SUM);
                        // Unaligned, and so always an active message.
                        window.accumulate(MpiBuffer.of(new int[] {3}), 0, 25, Op.SUM);
                        incrementBySwapping(window, 16);
                    }
                    window.unlockAll();
                    window.fence();
                    if (mpi.world().rank() == 0) {
                        MemorySegment sums = memory.buffer().segment();
                        assertThat(sums.get(JAVA_LONG_UNALIGNED, 0)).isEqualTo(400);
                        assertThat(Double.longBitsToDouble(sums.get(JAVA_LONG_UNALIGNED, 8)))
                                .isEqualTo(200);
                        assertThat(sums.get(JAVA_LONG_UNALIGNED, 16)).isEqualTo(400);
                        assertThat(sums.get(JAVA_INT_UNALIGNED, 25)).isEqualTo(1200);
                    }
                }
            });
            assertThat(tickets).as("%s", kind).hasSize(400);
        }
    }

    @Test
    void longUpdatesFromAllRanksAddUp() {
        int count = 100_003;
        network.run(RANKS, mpi -> {
            Communicator world = mpi.world();
            try (Window window = Window.allocate(world, Datatype.INT, count)) {
                MpiBuffer ramp = MpiBuffer.of(IntStream.range(0, count).toArray());
                window.fence();
                window.accumulate(ramp, 1, 0, Op.SUM);
                window.fence();
                int[] sums = new int[count];
                window.getAccumulate(ramp, MpiBuffer.of(sums), 1, 0, Op.NO_OP);
                window.fence();
                assertThat(sums)
                        .isEqualTo(IntStream.range(0, count).map(i -> RANKS * i).toArray());
            }
        });
    }

    /** No provider has our MAX of doubles, so these change their way at each step. */
    @Test
    void oneRanksUpdatesTakeEffectInOrder() {
        network.run(2, mpi -> {
            int other = 1 - mpi.world().rank();
            try (Window window = Window.allocate(mpi.world(), Datatype.DOUBLE, 1)) {
                double[] seen = new double[600];
                window.fence();
                for (int i = 0; i < seen.length; i++) {
                    Op op = i % 50 == 49 ? Op.MAX : Op.REPLACE;
                    window.fetchAndOp(
                            MpiBuffer.of(new double[] {i + 1}),
                            MpiBuffer.of(seen).slice(i, 1),
                            other,
                            0,
                            op);
                }
                window.fence();
                assertThat(seen)
                        .isEqualTo(
                                IntStream.range(0, seen.length).asDoubleStream().toArray());
            }
        });
    }

    @Test
    void exclusiveLocksLoseNoUpdateAndReadersSeeNoHalfOfOne() {
        network.run(RANKS, mpi -> {
            try (Window window = Window.allocate(mpi.world(), Datatype.LONG, 2)) {
                long[] pair = new long[2];
                MpiBuffer both = MpiBuffer.of(pair);
                for (int round = 0; round < 50; round++) {
                    window.lock(1);
                    window.get(both, 1, 0);
                    window.flush(1);
                    for (int half = 0; half < 2; half++) {
                        pair[half]++;
                        window.put(both.slice(half, 1), 1, half);
                        window.flush(1);
                    }
                    window.unlock(1);
                    window.lockShared(1);
                    window.get(both, 1, 0);
                    window.unlock(1);
                    assertThat(pair[0]).isEqualTo(pair[1]);
                }
                window.fence();
                window.get(both, 1, 0);
                window.fence();
                assertThat(pair).containsExactly(200, 200);
            }
        });
    }

    private static long fetchAndAdd(Window window, long offset) {
        long[] before = {-1};
        window.fetchAndOp(MpiBuffer.of(new long[] {1}), MpiBuffer.of(before), 0, offset, Op.SUM);
        window.flush(0);
        return before[0];
    }

    private static void incrementBySwapping(Window window, long offset) {
        long[] found = {0};
        long expected;
        do {
            expected = found[0];
            window.compareAndSwap(
                    MpiBuffer.of(new long[] {expected + 1}),
                    MpiBuffer.of(new long[] {expected}),
                    MpiBuffer.of(found),
                    0,
                    offset);
            window.flush(0);
        } while (found[0] != expected);
    }

    private static boolean isFloat(Datatype type) {
        return type.toString().contains("FLOAT") || type.equals(Datatype.DOUBLE);
    }

    private static List<Op> opsOn(Datatype type) {
        List<Op> ops = new ArrayList<>();
        if (!type.equals(Datatype.BOOLEAN)) {
            ops.addAll(List.of(Op.SUM, Op.PROD, Op.MIN, Op.MAX));
        }
        if (!isFloat(type)) {
            ops.addAll(List.of(Op.LAND, Op.LOR, Op.LXOR));
        }
        if (!isFloat(type) && !type.equals(Datatype.BOOLEAN)) {
            ops.addAll(List.of(Op.BAND, Op.BOR, Op.BXOR));
        }
        return ops;
    }

    /** The start holds each pair of all zeros and all ones, which is a NaN. */
    private static MpiBuffer random(int bytes, Datatype type, int rank) {
        byte[] bits = new byte[bytes];
        new Random(rank).nextBytes(bits);
        for (int word = 0; word < 4; word++) {
            Arrays.fill(bits, 8 * word, 8 * word + 8, (byte) -(word >> rank & 1));
        }
        return MpiBuffer.of(bits).as(type);
    }

    private static byte[] bytesOf(MpiBuffer buffer) {
        return buffer.segment().toArray(JAVA_BYTE);
    }

    /** The elements' bits, with all NaNs alike. */
    private static long[] canonical(MpiBuffer buffer) {
        Datatype type = buffer.datatype();
        int width = (int) type.byteSize();
        long infinity = type.equals(Datatype.DOUBLE)
                ? 0x7ffL << 52
                : type.equals(Datatype.FLOAT16) ? 0x7c00 : 0xffL << (8 * width - 9);
        long[] elements = new long[(int) buffer.count()];
        for (int i = 0; i < elements.length; i++) {
            MemorySegment.copy(buffer.segment(), (long) i * width, MemorySegment.ofArray(elements), 8L * i, width);
            long magnitude = elements[i] & ((1L << (8 * width - 1)) - 1);
            elements[i] = isFloat(type) && magnitude > infinity ? -1 : elements[i];
        }
        return elements;
    }
}
