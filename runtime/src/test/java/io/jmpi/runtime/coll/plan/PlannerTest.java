package io.jmpi.runtime.coll.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What shows in schedules alone, for jobs too large to run. */
class PlannerTest {
    private static final long SEGMENT = 512 << 10;
    private static final int RANKS_PER_HOST = 4;

    @ParameterizedTest
    @ValueSource(ints = {16, 64, 256})
    void twoLevelsCrossTheNetworkAsIfEachHostWereOneRank(int size) {
        int hosts = size / RANKS_PER_HOST;
        long log = Integer.numberOfTrailingZeros(hosts);
        int n = 1024;

        assertThat(busiestHost(size, Collective.BARRIER, 0)).containsExactly(log, 0);
        assertThat(busiestHost(size, Collective.BROADCAST, n)).containsExactly(log, n * log);
        assertThat(busiestHost(size, Collective.REDUCE, n)).containsExactly(1, n);
        assertThat(busiestHost(size, Collective.ALL_REDUCE, n)).containsExactly(log, n * log);
        assertThat(busiestHost(size, Collective.ALL_GATHER, n))
                .containsExactly(log, (long) n * (size - RANKS_PER_HOST));
        long longer = 1 << 20;
        assertThat(busiestHost(size, Collective.ALL_REDUCE, longer))
                .containsExactly(RANKS_PER_HOST * 2 * log, 2 * longer * (hosts - 1) / hosts);
    }

    @ParameterizedTest
    @EnumSource
    void scratchMemoryDoesNotGrowWithTheVector(Collective collective) {
        for (Algorithm algorithm : collective.algorithms()) {
            for (int rank = 0; rank < 13; rank++) {
                Planner planner = planner(rank, 13, 3, List.of(Rule.use(collective, algorithm)));

                assertThat(planner.plan(shape(collective, 200_000_033)).scratchBytes())
                        .as("%s", algorithm)
                        .isLessThanOrEqualTo(17 * SEGMENT);
            }
        }
    }

    /** The most messages, and the most bytes, that any host sends to others. Ranks are dealt out in turn. */
    private static long[] busiestHost(int size, Collective collective, long count) {
        int hosts = size / RANKS_PER_HOST;
        long[] messages = new long[hosts];
        long[] bytes = new long[hosts];
        for (int rank = 0; rank < size; rank++) {
            for (Step step : planner(rank, size, hosts, List.of())
                    .plan(shape(collective, count))
                    .steps()) {
                if (step.action() == Step.Action.SEND && step.peer() % hosts != rank % hosts) {
                    messages[rank % hosts]++;
                    bytes[rank % hosts] += step.count();
                }
            }
        }
        return new long[] {
            LongStream.of(messages).max().orElseThrow(),
            LongStream.of(bytes).max().orElseThrow()
        };
    }

    private static Planner planner(int rank, int size, int hosts, List<Rule> rules) {
        return new Planner(
                new Subgroup(
                        rank, IntStream.range(0, size).map(each -> each % hosts).toArray(), false),
                new PlanConfig(rules, SEGMENT, false, false));
    }

    private static ScheduleKey shape(Collective collective, long count) {
        return new ScheduleKey(collective, count, 0, BufferOffset.of(0, 1), BufferOffset.of(1, 1), 1, true);
    }
}
