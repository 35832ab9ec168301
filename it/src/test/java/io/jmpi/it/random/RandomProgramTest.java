package io.jmpi.it.random;

import io.jmpi.it.contract.Network;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs random programs over every transport. Each network has seeds of its own, which are the same in every run. With
 * {@code -Drandom.seed=N}, every network runs the program of that seed instead.
 */
@Timeout(RandomProgramTest.DEADLINE_SECONDS + 60)
class RandomProgramTest {
    static final int DEADLINE_SECONDS = 600;

    private static final Long ONLY_SEED = Long.getLong(Campaign.SEED_PROPERTY);

    @ParameterizedTest
    @MethodSource("io.jmpi.it.contract.Network#all")
    void threadRanksAgreeWithTheOracle(Network network) {
        for (int ranks : ranks(List.of(2, 3, 4, 5), network)) {
            campaign(network, ranks, 6).runAsThreads(network);
        }
    }

    @ParameterizedTest
    @MethodSource("networksOfProcesses")
    void processesAgreeWithTheOracleThroughBothApis(Network network) {
        for (int ranks : ranks(List.of(2, 3), network)) {
            campaign(network, ranks, 6).runAsProcesses(network, Duration.ofSeconds(DEADLINE_SECONDS));
        }
    }

    /** Processes are slow to start, so the short run has each transport once, with the newest libfabric. */
    static List<Network> networksOfProcesses() {
        return ONLY_SEED == null ? Network.sampled() : Network.plain();
    }

    /** The short run has one size of job for each network. */
    private static List<Integer> ranks(List<Integer> sizes, Network network) {
        if (ONLY_SEED != null) {
            return List.of(Integer.getInteger(Campaign.RANKS_PROPERTY, sizes.getLast()));
        }
        return Network.FULL
                ? sizes
                : List.of(sizes.get(Math.floorMod(network.name().hashCode(), sizes.size())));
    }

    private static Campaign campaign(Network network, int ranks, int programs) {
        long firstSeed = 10_000L * Math.floorMod(network.name().hashCode(), 10_000) + 1000L * ranks;
        return ONLY_SEED != null
                ? new Campaign(ranks, ONLY_SEED, 1)
                : new Campaign(ranks, firstSeed, Network.FULL ? 10 * programs : programs);
    }
}
