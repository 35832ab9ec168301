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
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every algorithm, forced in turn, against {@link Drill}'s sequential reference. */
@Timeout(600)
class AlgorithmTest {
    private static final int[] SIZES = {1, 2, 3, 5, 8, 13};

    /**
     * So short that the smaller prime takes several passes of every algorithm, and long enough for the larger to need a
     * rendezvous.
     */
    private static final String SEGMENT = "20k";

    private static final int SMALLER_PRIME = 12_007;
    private static final int LARGER_PRIME = 100_003;

    static Stream<Arguments> cases() {
        List<Network> networks = Network.FULL ? Network.plain() : List.of(Network.sm(), Network.ofiTcp());
        return networks.stream()
                .flatMap(network -> Stream.of(Algorithm.values())
                        .filter(algorithm -> !(isLayered(algorithm) && network.equals(Network.sm())))
                        .map(algorithm -> Arguments.of(network, algorithm)));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void matchesTheReference(Network network, Algorithm algorithm) {
        List<Collective> collectives = Stream.of(Collective.values())
                .filter(each -> each.algorithms().contains(algorithm))
                .toList();
        Mpi.Builder builder = Mpi.builder();
        network.settings().forEach(builder::set);
        builder.set("coll.segment", SEGMENT);
        builder.set(
                "coll.algorithms",
                collectives.stream().map(each -> each + ":" + algorithm).collect(Collectors.joining(",")));
        if (isLayered(algorithm)) {
            builder.transport("sm," + network.settings().get("transport")).set("simulated.hosts", "3");
        }
        // One job serves all sizes, and each takes its ranks in an order of its own.
        builder.runThreads(SIZES[SIZES.length - 1], mpi -> {
            Communicator world = mpi.world();
            assertThat(mpi.transportTo(world.rank() == 0 ? 1 : world.rank() - 1))
                    .isEqualTo(network.transport());
            for (int size : SIZES) {
                int[] members =
                        IntStream.range(0, size).map(i -> i * 5 % world.size()).toArray();
                world.create(world.group().include(members))
                        .ifPresent(ranks -> drill(mpi, ranks, collectives, isLayered(algorithm) ? 5 : 3));
            }
        });
    }

    /**
     * Hosts of 3, 2 and 2 ranks, numbered host after host, with a segment so short that every lane takes several turns.
     */
    @Test
    void stripesOverUnequalHostsAndRoundsSixteenBitFloatsOnce() {
        List<Collective> collectives = Stream.of(Collective.values())
                .filter(each -> each.isScan() || each.algorithms().contains(Algorithm.STRIPED))
                .toList();
        Mpi.Builder builder = Mpi.builder();
        Network.ofiTcp().settings().forEach(builder::set);
        builder.transport("sm,ofi").set("simulated.hosts", "3").set("coll.segment", "1k");
        builder.set(
                "coll.algorithms",
                collectives.stream()
                        .map(each -> each + ":" + (each.isScan() ? Algorithm.CHAIN : Algorithm.STRIPED))
                        .collect(Collectors.joining(",")));
        builder.runThreads(7, mpi -> {
            Communicator ranks = mpi.world()
                    .create(mpi.world().group().include(0, 3, 6, 1, 4, 2, 5))
                    .orElseThrow();
            Drill drill = Drill.onHost(mpi, ranks);
            collectives.forEach(collective -> drill.run(collective, 7_001));
            checkAverages(ranks);
        });
    }

    /** Rank 0 has 256 and the others have 1. In bfloat16 itself, 256 + 1 would stay 256. */
    private static void checkAverages(Communicator ranks) {
        int rank = ranks.rank();
        short[] values = new short[ranks.size() * 1_001];
        Arrays.fill(values, bfloat16(rank == 0 ? 256 : 1));
        short[] results = new short[values.length];
        MpiBuffer in = MpiBuffer.of(values, Datatype.BFLOAT16);
        MpiBuffer out = MpiBuffer.of(results, Datatype.BFLOAT16);

        ranks.reduceScatter(in, out.slice(0, 1_001), Op.AVG);
        assertThat(Arrays.copyOf(results, 1_001)).containsOnly(averageOf(ranks.size()));
        ranks.reduce(in, out, Op.AVG, 4);
        if (rank == 4) {
            assertThat(results).containsOnly(averageOf(ranks.size()));
        }
        ranks.scan(in, out, Op.AVG);
        assertThat(results).containsOnly(averageOf(rank + 1));
        ranks.exclusiveScan(in, out, Op.AVG);
        assertThat(results).containsOnly(averageOf(Math.max(1, rank)));
        ranks.allReduce(in, out, Op.AVG);
        assertThat(results).containsOnly(averageOf(ranks.size()));
    }

    private static short averageOf(int contributors) {
        return bfloat16((255f + contributors) / contributors);
    }

    /** Rounds to nearest even. */
    private static short bfloat16(float value) {
        int bits = Float.floatToIntBits(value);
        return (short) ((bits + 0x7FFF + (bits >>> 16 & 1)) >>> 16);
    }

    /** Only from five ranks on do two of them share a host. */
    private static void drill(Mpi mpi, Communicator ranks, List<Collective> collectives, int sizeForLargerPrime) {
        Drill drill = Drill.onHost(mpi, ranks);
        int size = ranks.size();
        for (int count : new int[] {0, 1, size - 1, 101, size == sizeForLargerPrime ? LARGER_PRIME : SMALLER_PRIME}) {
            collectives.forEach(collective -> drill.run(collective, count));
        }
    }

    private static boolean isLayered(Algorithm algorithm) {
        return algorithm == Algorithm.TWO_LEVEL || algorithm == Algorithm.STRIPED;
    }
}
