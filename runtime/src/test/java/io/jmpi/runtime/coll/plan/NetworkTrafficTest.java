package io.jmpi.runtime.coll.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What the default schedules of long collectives put on the network, through which ranks, and when. */
@Timeout(120)
class NetworkTrafficTest {
    private static final long SEGMENT = 512 << 10;
    private static final long MIB = 1 << 20;
    private static final int ROOT = 1;

    private static final List<Collective> STRIPED = Stream.of(Collective.values())
            .filter(collective -> collective.algorithms().contains(Algorithm.STRIPED))
            .toList();

    static Stream<Arguments> severalRanksOnEachHost() {
        List<int[]> placements =
                List.of(inBlocks(8, 8), inBlocks(8, 8, 8, 8), inTurn(16, 2), inTurn(32, 4), inBlocks(8, 3, 5));
        return STRIPED.stream()
                .flatMap(collective -> placements.stream().map(hosts -> Arguments.of(collective, hosts)));
    }

    @ParameterizedTest
    @MethodSource("severalRanksOnEachHost")
    void allRanksOfAHostCarryTheSameShare(Collective collective, int[] hosts) {
        for (long count : new long[] {hasBlocks(collective) ? MIB : 16 * MIB, 50_000_017}) {
            assertEven(hosts, schedules(hosts, collective, count, true));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ALL_GATHER", "REDUCE_SCATTER"})
    void theSharesAreEvenThoughTheBlocksAreNot(Collective collective) {
        int[] hosts = inBlocks(8, 8, 4);
        for (IntToLongFunction counts :
                List.<IntToLongFunction>of(rank -> rank * MIB, rank -> rank == 3 ? 64 * MIB : 0)) {
            Blocks blocks = Blocks.packed(BufferOffset.of(0, 1), hosts.length, counts);
            assertEven(
                    hosts,
                    IntStream.range(0, hosts.length)
                            .mapToObj(rank -> planner(hosts, rank)
                                    .plan(shape(collective, counts.applyAsLong(rank), true), blocks, blocks))
                            .toList());
        }
    }

    @ParameterizedTest
    @MethodSource("severalRanksOnEachHost")
    void noByteCrossesMoreOftenThanItMust(Collective collective, int[] hosts) {
        long n = 24 * MIB;
        long otherHosts = IntStream.of(hosts).distinct().count() - 1;
        long least = switch (collective) {
            case ALL_REDUCE -> 2 * n * otherHosts;
            case ALL_GATHER, REDUCE_SCATTER -> n * hosts.length * otherHosts;
            case GATHER, SCATTER ->
                n * IntStream.of(hosts).filter(host -> host != hosts[ROOT]).count();
            default -> n * otherHosts;
        };

        assertThat(LongStream.of(crossing(hosts, schedules(hosts, collective, n, true), true))
                        .sum())
                .isEqualTo(least);
    }

    @ParameterizedTest
    @MethodSource("severalRanksOnEachHost")
    void theNetworkStaysBusyWhileTheHostsWork(Collective collective, int[] hosts) {
        assertPipelined(hosts, schedules(hosts, collective, 256 * MIB, true));
    }

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"BARRIER", "GATHER", "SCATTER"})
    void theNetworkStaysBusyWithOneRankOnEachHost(Collective collective) {
        int[] hosts = inTurn(4, 4);

        assertPipelined(hosts, schedules(hosts, collective, 64 * MIB, true));
    }

    @ParameterizedTest
    @EnumSource(names = {"SCAN", "EXCLUSIVE_SCAN"})
    void aScanCrossesOnceFromEachHostToTheNextThroughAllRanks(Collective collective) {
        int[] hosts = inBlocks(8, 3, 8, 8);
        List<Schedule> schedules = schedules(hosts, collective, 64 * MIB, false);

        assertEven(hosts, schedules);
        assertPipelined(hosts, schedules);
        assertThat(LongStream.of(crossing(hosts, schedules, true)).sum()).isEqualTo(3 * 64 * MIB);
    }

    @Test
    void theNetworkStaysBusyWithAnOperatorThatKeepsTheOrder() {
        int[] hosts = inTurn(4, 4);

        assertPipelined(hosts, schedules(hosts, Collective.ALL_REDUCE, 64 * MIB, false));
    }

    @ParameterizedTest
    @EnumSource(names = {"ALL_REDUCE", "ALL_GATHER", "REDUCE_SCATTER", "BROADCAST", "REDUCE"})
    void messagesBetweenEqualHostsAreWholeSegments(Collective collective) {
        for (int[] hosts : List.of(inTurn(2, 2), inTurn(4, 4), inBlocks(8, 8), inTurn(32, 4))) {
            List<Schedule> schedules = schedules(hosts, collective, 16 * MIB, true);

            assertThat(IntStream.range(0, hosts.length)
                            .boxed()
                            .flatMap(rank ->
                                    Stream.of(schedules.get(rank).steps()).filter(step -> crosses(hosts, rank, step))))
                    .isNotEmpty()
                    .allMatch(step -> step.count() >= SEGMENT);
        }
    }

    private static void assertEven(int[] hosts, List<Schedule> schedules) {
        for (boolean sent : new boolean[] {true, false}) {
            long[] bytes = crossing(hosts, schedules, sent);
            assertThat(LongStream.of(bytes).sum()).isPositive();
            for (int rank = 0; rank < hosts.length; rank++) {
                int host = hosts[rank];
                double share = IntStream.range(0, hosts.length)
                        .filter(each -> hosts[each] == host)
                        .mapToLong(each -> bytes[each])
                        .average()
                        .orElseThrow();
                assertThat((double) bytes[rank])
                        .as("what rank %d %s", rank, sent ? "sends" : "receives")
                        .isLessThanOrEqualTo(1.01 * share);
            }
        }
    }

    /** From its first message across the network to its last, no rank ever ends a wait with none in flight. */
    private static void assertPipelined(int[] hosts, List<Schedule> schedules) {
        for (int rank = 0; rank < hosts.length; rank++) {
            List<Step> inFlight = new ArrayList<>();
            int restarts = 0;
            for (Step step : schedules.get(rank).steps()) {
                if (step.action() == Step.Action.AWAIT) {
                    inFlight.removeIf(message -> message.strand() == step.strand());
                } else if (crosses(hosts, rank, step)) {
                    restarts += inFlight.isEmpty() ? 1 : 0;
                    inFlight.add(step);
                }
            }
            assertThat(restarts)
                    .as("how often rank %d starts an idle network", rank)
                    .isEqualTo(1);
        }
    }

    /** The bytes that each rank sends to other hosts, or receives from them. */
    private static long[] crossing(int[] hosts, List<Schedule> schedules, boolean sent) {
        return IntStream.range(0, hosts.length)
                .mapToLong(rank -> Stream.of(schedules.get(rank).steps())
                        .filter(step -> crosses(hosts, rank, step) && (step.action() == Step.Action.SEND) == sent)
                        .mapToLong(Step::count)
                        .sum())
                .toArray();
    }

    private static boolean crosses(int[] hosts, int rank, Step step) {
        return switch (step.action()) {
            case SEND, RECEIVE, RECEIVE_LEFT, RECEIVE_RIGHT -> hosts[step.peer()] != hosts[rank];
            case AWAIT, COPY, COMBINE -> false;
        };
    }

    private static boolean hasBlocks(Collective collective) {
        return collective.splitsInput || collective.joinsOutput;
    }

    private static List<Schedule> schedules(int[] hosts, Collective collective, long count, boolean commutative) {
        return IntStream.range(0, hosts.length)
                .mapToObj(rank -> planner(hosts, rank).plan(shape(collective, count, commutative)))
                .toList();
    }

    private static Planner planner(int[] hosts, int rank) {
        return new Planner(new Subgroup(rank, hosts, false), new PlanConfig(List.of(), SEGMENT, false, false));
    }

    private static ScheduleKey shape(Collective collective, long count, boolean commutative) {
        return new ScheduleKey(collective, count, ROOT, BufferOffset.of(0, 1), BufferOffset.of(1, 1), 1, commutative);
    }

    private static int[] inBlocks(int... ranksOnEach) {
        return IntStream.range(0, ranksOnEach.length)
                .flatMap(host -> IntStream.generate(() -> host).limit(ranksOnEach[host]))
                .toArray();
    }

    private static int[] inTurn(int size, int hostCount) {
        return IntStream.range(0, size).map(rank -> rank % hostCount).toArray();
    }
}
