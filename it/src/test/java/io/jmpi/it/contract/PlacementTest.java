package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.runtime.coll.plan.Algorithm;
import io.jmpi.runtime.coll.plan.Collective;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Jobs on several simulated hosts, with shared memory within each and libfabric between. */
class PlacementTest {
    private static final int RANKS = 7;
    private static final int COUNT = RANKS * 3_001;

    @Test
    void splitByHostFindsTheRanksThatShareMemory() {
        onHosts(3).runThreads(RANKS, mpi -> {
            int rank = mpi.world().rank();
            try (Communicator host = mpi.world().splitByHost()) {
                assertThat(host.group())
                        .isEqualTo(mpi.world()
                                .group()
                                .include(IntStream.range(0, RANKS)
                                        .filter(each -> each % 3 == rank % 3)
                                        .toArray()));
                assertThat(mpi.transportTo(rank < 3 ? rank + 3 : rank - 3)).isEqualTo("sm");
                Drill.onHost(mpi, host).runAll(5);
                Drill.onHost(mpi, mpi.world()).runAll(20_011);
            }
        });
    }

    @Test
    void theSettingMakesSumsIndependentOfAlgorithmAndPlacement() {
        Set<Integer> usual = ConcurrentHashMap.newKeySet();
        Set<Integer> reproducible = ConcurrentHashMap.newKeySet();
        for (Algorithm algorithm : Collective.ALL_REDUCE.algorithms()) {
            int hosts = 1 + Collective.ALL_REDUCE.algorithms().indexOf(algorithm) * 3 / 7;
            Mpi.Builder builder = onHosts(hosts)
                    .set("coll.algorithms", "allReduce:" + algorithm)
                    .set("coll.segment", 4 * hosts + "k");
            builder.runThreads(RANKS, mpi -> usual.add(digestOfSum(mpi.world(), Collective.ALL_REDUCE)));
            builder.set("coll.reproducible", "true").runThreads(RANKS, mpi -> {
                for (Collective collective :
                        List.of(Collective.ALL_REDUCE, Collective.REDUCE, Collective.REDUCE_SCATTER)) {
                    reproducible.add(digestOfSum(mpi.world(), collective));
                }
            });
        }

        assertThat(reproducible).hasSize(1);
        assertThat(usual)
                .as("without it, these terms do depend on the order")
                .hasSizeBetween(2, Collective.ALL_REDUCE.algorithms().size());
    }

    /** In bfloat16 itself, 256 + 1 would stay 256. */
    @Test
    void everyAlgorithmRoundsSixteenBitFloatsOnce() {
        for (Algorithm algorithm : Collective.ALL_REDUCE.algorithms()) {
            onHosts(3)
                    .set("coll.algorithms", "allReduce:" + algorithm)
                    .set("coll.segment", "8k")
                    .runThreads(RANKS, mpi -> {
                        for (Op op : List.of(Op.SUM, Op.AVG)) {
                            short[] values = new short[COUNT];
                            Arrays.fill(values, bfloat16(mpi.world().rank() == 0 ? 256 : 1));
                            mpi.world().allReduce(MpiBuffer.of(values, Datatype.BFLOAT16), op);
                            assertThat(values).as("%s", algorithm).containsOnly(bfloat16(op == Op.SUM ? 262 : 37.5f));
                        }
                    });
        }
    }

    private static int digestOfSum(Communicator world, Collective collective) {
        Random random = new Random(world.rank());
        float[] sum = new float[COUNT];
        for (int i = 0; i < COUNT; i++) {
            sum[i] = (float) Math.scalb(random.nextGaussian(), random.nextInt(20));
        }
        MpiBuffer all = MpiBuffer.of(sum);
        MpiBuffer own = all.slice((long) world.rank() * COUNT / RANKS, COUNT / RANKS);
        switch (collective) {
            case REDUCE -> {
                world.reduce(all, all, Op.SUM, 3);
                world.broadcast(all, 3);
            }
            case REDUCE_SCATTER -> {
                world.reduceScatter(all, own, Op.SUM);
                world.allGather(own, all);
            }
            default -> world.allReduce(all, Op.SUM);
        }
        return Arrays.hashCode(sum);
    }

    private static Mpi.Builder onHosts(int hosts) {
        Mpi.Builder builder = Mpi.builder();
        Network.ofiTcp().settings().forEach(builder::set);
        return builder.transport("sm,ofi").set("simulated.hosts", Integer.toString(hosts));
    }

    private static short bfloat16(float exact) {
        return (short) (Float.floatToIntBits(exact) >>> 16);
    }
}
