package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The collectives as the table chooses them, with each rank on its own kind of memory. */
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
    void everyCollectiveMatchesTheReference() {
        for (int size : Network.FULL ? new int[] {3, 4} : new int[] {4}) {
            network.run(size, mpi -> {
                Drill drill = Drill.onHost(mpi, mpi.world());
                for (int count : new int[] {3, 2_053, 70_001}) {
                    drill.runAll(count);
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
}
