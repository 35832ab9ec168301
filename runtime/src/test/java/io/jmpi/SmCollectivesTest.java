package io.jmpi;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.mtl.Engine;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The collectives that ranks of one host carry out in a shared segment. */
class SmCollectivesTest {
    /** Counts of floats on both sides of each change of method, and one that takes several passes and pieces. */
    private static final int[] COUNTS = {1, 8, 9, 12, 13, 2048, 2049, 4097, 8193, 70_001, 300_007};

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 5, 6})
    void reductionsGiveTheSameBitsAsSchedules(int size) {
        assertThat(digestsOfReductions(size, true)).isEqualTo(digestsOfReductions(size, false));
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 4})
    void itSendsNoMessages(int size) {
        Mpi.runThreads(size, mpi -> {
            Communicator world = mpi.world();
            int rank = world.rank();
            world.barrier();
            long before = messagesSent(world);
            for (int count : new int[] {1, 100, 70_001}) {
                int[] own = IntStream.range(0, count).map(i -> i + rank).toArray();
                int[] all = new int[size * count];
                int[] result = new int[count];
                world.allGather(MpiBuffer.of(own), MpiBuffer.of(all));
                assertThat(all)
                        .isEqualTo(IntStream.range(0, all.length)
                                .map(i -> i % count + i / count)
                                .toArray());
                world.reduceScatter(MpiBuffer.of(all), MpiBuffer.of(result), Op.MAX);
                assertThat(result).isEqualTo(own);
                world.allReduce(MpiBuffer.of(result), Op.MIN);
                assertThat(result).isEqualTo(IntStream.range(0, count).toArray());
                world.reduce(MpiBuffer.of(own), MpiBuffer.of(result), Op.SUM, 1);
                world.broadcast(MpiBuffer.of(result), 1);
                assertThat(result)
                        .isEqualTo(IntStream.range(0, count)
                                .map(i -> size * i + size * (size - 1) / 2)
                                .toArray());
                world.barrier();
            }
            assertThat(messagesSent(world)).isEqualTo(before);
        });
    }

    /** The search for NaNs adds up parts of an array, so one is put into each part in turn. */
    @Test
    void everyNaNOfAResultIsJavasOwn() {
        Mpi.runThreads(2, mpi -> {
            for (int count : new int[] {1, 64, 65, 2048, 9000}) {
                for (int at = 0; at < count; at += 101) {
                    float[] floats = new float[count];
                    double[] doubles = new double[count];
                    floats[at] = Float.intBitsToFloat(0xFFC0_0123);
                    doubles[at] = Double.longBitsToDouble(0xFFF8_0000_0000_0123L);
                    mpi.world().allReduce(MpiBuffer.of(floats), Op.SUM);
                    mpi.world().allReduce(MpiBuffer.of(doubles), Op.SUM);
                    assertThat(Float.floatToRawIntBits(floats[at])).isEqualTo(Float.floatToIntBits(Float.NaN));
                    assertThat(Double.doubleToRawLongBits(doubles[at])).isEqualTo(Double.doubleToLongBits(Double.NaN));
                }
            }
        });
    }

    @Test
    void aCallThatLooksLikeAnEarlierOneIsStillChecked() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer ints = MpiBuffer.of(new int[] {1, 2, 3});
            int[] sums = new int[2];
            world.barrier();
            world.allReduce(ints.slice(0, 2), MpiBuffer.of(sums), Op.BOR);

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> world.allReduce(ints.slice(0, 2), ints.slice(1, 2), Op.BOR));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> world.allReduce(ints.slice(0, 2), MpiBuffer.of(new int[1]), Op.BOR));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> world.allReduce(MpiBuffer.of(new float[2]), MpiBuffer.of(new float[2]), Op.BOR));
            world.allReduce(ints.slice(1, 2), MpiBuffer.of(sums), Op.BOR);
            assertThat(sums).containsExactly(2, 3);
        });
    }

    @Test
    void acrossHostsOnlyTheLeadersSendMessages() {
        Mpi.builder().set("simulated.hosts", "3").set("transport", "sm,tcp").runThreads(7, mpi -> {
            Communicator world = mpi.world();
            world.barrier();
            long before = messagesSent(world);
            for (int root = 0; root < 7; root++) {
                long[] values = new long[1 + 100 * root];
                long[] sums = new long[values.length];
                Arrays.fill(values, world.rank());
                Request pending = world.iallReduce(MpiBuffer.of(values.clone()), MpiBuffer.of(sums), Op.SUM);
                world.broadcast(MpiBuffer.of(values), root);
                world.barrier();
                pending.await();
                assertThat(values).containsOnly(root);
                assertThat(sums).containsOnly(21);
            }
            assertThat(messagesSent(world) > before).isEqualTo(world.rank() < 3);
        });
    }

    @Test
    void ranksMayDifferInWhetherTheyBlockAndInTheirMemory() {
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            for (int count : COUNTS) {
                for (int turn = 0; turn < 5; turn++) {
                    float[] values = new float[count];
                    Arrays.fill(values, world.rank() + turn);
                    try (Arena arena = Arena.ofConfined();
                            MpiBuffer allocated = mpi.allocate(Datatype.FLOAT, count)) {
                        int form = (turn + world.rank()) % 5;
                        MpiBuffer buffer = switch (form) {
                            case 0 -> allocated;
                            case 1 -> MpiBuffer.of(arena.allocate(JAVA_FLOAT, count), Datatype.FLOAT);
                            case 2, 3 -> MpiBuffer.of(new float[count]);
                            default -> MpiBuffer.of(new float[2 * count]).as(Datatype.FLOAT.resized(0, 8));
                        };
                        MpiBuffer.of(values).copyTo(buffer);
                        if (form == 3) {
                            world.iallReduce(buffer, Op.SUM).await();
                        } else {
                            world.allReduce(buffer, Op.SUM);
                        }
                        buffer.copyTo(MpiBuffer.of(values));
                    }
                    float[] expected = new float[count];
                    Arrays.fill(expected, 3 + 3 * turn);
                    assertThat(Arrays.mismatch(values, expected)).isEqualTo(-1);
                }
            }
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 1000})
    void aRootThatRunsAheadOverwritesNothingThatIsUnread(int count) {
        AtomicInteger sent = new AtomicInteger();
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            world.barrier();
            if (world.rank() == 1) {
                awaitLongWaitOf(0);
                assertThat(sent.get()).isBetween(16, 256);
            }
            for (int round = 0; round < 1000; round++) {
                int[] values = new int[count];
                values[count - 1] = world.rank() == 0 ? round : -1;
                world.broadcast(MpiBuffer.of(values), 0);
                assertThat(values[count - 1]).isEqualTo(round);
                sent.incrementAndGet();
            }
        });
    }

    @Test
    void aBlockingCallGetsPastOneThatOnlyAnotherThreadCanFinish() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            world.barrier();
            try (Arena arena = Arena.ofConfined()) {
                MpiBuffer confined = MpiBuffer.of(arena.allocateFrom(JAVA_FLOAT, 1f), Datatype.FLOAT);
                Request pending = world.iallReduce(confined, Op.SUM);
                FutureTask<Void> barrier = new FutureTask<>(world::barrier, null);
                Thread.ofPlatform().start(barrier);
                barrier.get();
                pending.await();
                assertThat(confined.segment().get(JAVA_FLOAT, 0)).isEqualTo(2f);
            }
        });
    }

    @Test
    void anArenaThatIsClosedDuringTheWaitFailsTheCollective() {
        Arena arena = Arena.ofShared();
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            world.barrier();
            float[] value = {1};
            if (world.rank() == 0) {
                MpiBuffer lost = MpiBuffer.of(arena.allocateFrom(JAVA_FLOAT, value), Datatype.FLOAT);
                assertThatThrownBy(() -> world.allReduce(lost, Op.SUM)).isInstanceOf(MpiException.class);
            } else {
                awaitLongWaitOf(0);
                arena.close();
                world.allReduce(MpiBuffer.of(value), Op.SUM);
                assertThat(value).containsExactly(2);
            }
            assertThatThrownBy(world::barrier).hasMessageContaining("rank 0 abandoned allReduce");
        });
    }

    @Test
    void aLongSpinDoesNotPutOffATimeout() {
        CountDownLatch timedOut = new CountDownLatch(1);
        Mpi.builder().set("spin.micros", "20000000").runThreads(2, mpi -> {
            Communicator world = mpi.world();
            world.barrier();
            if (world.rank() == 1) {
                assertThat(timedOut.await(10, TimeUnit.SECONDS)).isTrue();
                assertThatThrownBy(world::barrier).isInstanceOf(MpiException.class);
                return;
            }
            MpiBuffer values = MpiBuffer.of(new float[100_000]);
            assertThatThrownBy(() -> world.allReduce(values, Op.SUM, Duration.ofMillis(50)))
                    .isInstanceOf(MpiTimeoutException.class);
            timedOut.countDown();
        });
    }

    @Test
    void closingTheRankEndsAnotherThreadsCallAndUnmapsTheSegment() throws IOException {
        long before = mappings();
        CountDownLatch thrown = new CountDownLatch(1);
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            world.barrier();
            if (world.rank() == 1) {
                thrown.await();
                // It has skipped a collective.
                world.revoke();
                return;
            }
            FutureTask<Void> barrier = new FutureTask<>(world::barrier, null);
            Thread waiter = Thread.ofPlatform().start(barrier);
            while (!isInLongWait(waiter.getStackTrace())) {
                Thread.sleep(1);
            }
            mpi.close();
            thrown.countDown();
            assertThatThrownBy(barrier::get).hasCauseInstanceOf(MpiException.class);
        });
        assertThat(mappings()).isLessThanOrEqualTo(before);
    }

    @Test
    void aRankHasABoundedNumberOfSegmentsAndGivesThemBack() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            world.barrier();
            world.barrier();
            long before = mappings();
            List<Communicator> teams = new ArrayList<>();
            for (int i = 0; i < 100; i++) {
                teams.add(world.dup());
                int[] share = new int[1];
                teams.getLast().reduceScatter(MpiBuffer.of(new int[] {i, i}), MpiBuffer.of(share), Op.SUM);
                assertThat(share).containsExactly(2 * i);
            }
            world.barrier();
            // Both ranks are in this process, and each has 63 more besides the world's.
            assertThat(mappings() - before).isEqualTo(2 * 63);
            world.barrier();
            teams.forEach(Communicator::close);
            world.barrier();
            assertThat(mappings()).isEqualTo(before);
            world.barrier();
        });
    }

    /** For each rank, a digest of the bits of every result. */
    private static Map<Integer, List<Integer>> digestsOfReductions(int size, boolean inSegment) {
        Map<Integer, List<Integer>> digests = new ConcurrentHashMap<>();
        Mpi.builder().set("coll.sm", Boolean.toString(inSegment)).runThreads(size, mpi -> {
            Communicator world = mpi.world();
            Random random = new Random(world.rank());
            List<Integer> own = new ArrayList<>();
            Consumer<float[]> record = values -> own.add(Arrays.hashCode(IntStream.range(0, values.length)
                    .map(i -> Float.floatToRawIntBits(values[i]))
                    .toArray()));
            for (int count : COUNTS) {
                for (Op op : List.of(Op.SUM, Op.AVG, Op.MIN, Op.PROD)) {
                    float[] in = new float[count];
                    for (int i = 0; i < count; i++) {
                        in[i] = random.nextInt(50) == 0
                                ? Float.intBitsToFloat(0xFFC0_0000 | random.nextInt(99))
                                : (float) random.nextGaussian();
                    }
                    float[] out = new float[count];
                    world.reduce(MpiBuffer.of(in), MpiBuffer.of(out), op, size - 1);
                    record.accept(out);
                    world.allReduce(MpiBuffer.of(in), op);
                    record.accept(in);
                }
            }
            digests.put(world.rank(), own);
        });
        return digests;
    }

    private static void awaitLongWaitOf(int rank) throws InterruptedException {
        while (Thread.getAllStackTraces().entrySet().stream()
                .noneMatch(thread ->
                        thread.getKey().getName().equals("jmpi-rank-" + rank) && isInLongWait(thread.getValue()))) {
            Thread.sleep(1);
        }
    }

    private static boolean isInLongWait(StackTraceElement[] stack) {
        return Arrays.stream(stack).anyMatch(frame -> frame.getMethodName().equals("awaitRest"));
    }

    private static long messagesSent(Communicator world) {
        Engine engine = world.calls.engine;
        try (var _ = engine.hold()) {
            return engine.dump().messagesSent();
        }
    }

    private static long mappings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("/memfd:jmpi-"))
                .count();
    }
}
