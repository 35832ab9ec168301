package io.jmpi.it.contract;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The results of barrier, broadcast and allReduce, with each rank on its own kind of memory. */
@OnEveryNetwork
record CollectiveTest(Network network) {
    private static final int[] RANKS = Network.FULL ? new int[] {1, 2, 3, 4, 5, 8} : new int[] {2, 4, 5};

    @Test
    void nobodyLeavesABarrierBeforeAllHaveEntered() {
        for (int size : RANKS) {
            AtomicInteger entered = new AtomicInteger();
            network.run(size, mpi -> {
                for (int round = 0; round < 20; round++) {
                    if (round % size == mpi.world().rank()) {
                        Thread.sleep(2);
                    }
                    entered.incrementAndGet();
                    mpi.world().barrier();
                    assertThat(entered.get()).isGreaterThanOrEqualTo((round + 1) * size);
                }
            });
        }
    }

    @Test
    void aBroadcastReachesAllFromEachRoot() {
        for (int size : RANKS) {
            network.run(size, mpi -> {
                Communicator world = mpi.world();
                for (int root = 0; root < size; root++) {
                    for (int bytes : new int[] {0, 1, 16_385, Payloads.LARGE}) {
                        try (Kind.Owned owned = kindOf(world.rank() + root).allocate(mpi, bytes)) {
                            if (world.rank() == root) {
                                Payloads.fill(owned.buffer(), root);
                            }
                            world.broadcast(owned.buffer(), root);
                            Payloads.check(owned.buffer(), root);
                        }
                    }
                }
            });
        }
    }

    @Test
    void anAllReduceSumsEveryElementOnce() {
        for (int size : RANKS) {
            int shortLimit = 1024 * size;
            int onePass = 131_072 * size;
            int[] counts = {0, 1, 3, 101, shortLimit, shortLimit + 1, 50_021, onePass, onePass + 1};
            network.run(size, mpi -> {
                Communicator world = mpi.world();
                for (int i = 0; i < counts.length; i++) {
                    try (Kind.Owned in = kindOf(world.rank() + i).allocate(mpi, 4L * counts[i]);
                            Kind.Owned out = kindOf(world.rank() + 2 * i).allocate(mpi, 4L * counts[i])) {
                        checkSum(
                                world,
                                in.buffer().as(Datatype.INT),
                                out.buffer().as(Datatype.INT));
                    }
                }
            });
        }
    }

    @Test
    void allRanksGetTheSameBits() {
        for (int count : new int[] {100, 100_003}) {
            network.run(5, mpi -> {
                Random random = new Random(mpi.world().rank());
                float[] sum = new float[count];
                for (int i = 0; i < count; i++) {
                    sum[i] = (float) Math.scalb(random.nextGaussian(), random.nextInt(20));
                }
                mpi.world().allReduce(MpiBuffer.of(sum), Op.SUM);
                float[] rootsSum = sum.clone();
                mpi.world().broadcast(MpiBuffer.of(rootsSum), 0);
                assertThat(Arrays.mismatch(sum, rootsSum)).isEqualTo(-1);
            });
        }
    }

    private static void checkSum(Communicator world, MpiBuffer in, MpiBuffer out) {
        int count = (int) in.count();
        int[] own = IntStream.range(0, count).map(i -> (i + 1) << world.rank()).toArray();
        int[] sum = IntStream.range(0, count)
                .map(i -> (i + 1) * ((1 << world.size()) - 1))
                .toArray();
        in.segment().copyFrom(MemorySegment.ofArray(own));
        world.allReduce(in, out, Op.SUM);
        assertThat(out.segment().toArray(JAVA_INT_UNALIGNED)).isEqualTo(sum);
        assertThat(in.segment().toArray(JAVA_INT_UNALIGNED)).isEqualTo(own);
        world.allReduce(in, Op.SUM);
        assertThat(in.segment().toArray(JAVA_INT_UNALIGNED)).isEqualTo(sum);
    }

    private static Kind kindOf(int index) {
        return Kind.values()[index % Kind.values().length];
    }
}
