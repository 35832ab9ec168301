package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.runtime.coll.plan.Algorithm;
import io.jmpi.runtime.coll.plan.Collective;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
