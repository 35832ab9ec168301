package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.PeerCounters;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.runtime.coll.plan.Algorithm;
import io.jmpi.runtime.coll.plan.Collective;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts what the busiest rank sends or receives under each algorithm, against docs/collective-algorithms.md. */
class CostTest {
    /** A ring for every pair of more threads than this exceeds the mappings that Linux allows a process. */
    private static final int MAX_ALL_PAIRS = 64;

    /** {@code n} is the bytes of the vector or of a block, {@code p} the ranks and {@code log} their logarithm. */
    private interface Formula {
        long of(long n, long p, long log);
    }

    private record Cost(Collective collective, Algorithm algorithm, Formula messages, Formula bytes) {
        boolean usesAllPairs() {
            return algorithm == Algorithm.DIRECT
                    && !List.of(Collective.BROADCAST, Collective.GATHER, Collective.SCATTER)
                            .contains(collective);
        }

        boolean hasBlocks() {
            return List.of(
                            Collective.REDUCE_SCATTER,
                            Collective.GATHER,
                            Collective.SCATTER,
                            Collective.ALL_GATHER,
                            Collective.ALL_TO_ALL)
                    .contains(collective);
        }

        /** Each algorithm of a collective has a length of its own, by which a rule selects it. */
        int length() {
            return (hasBlocks() ? 8 : 2048) * (1 + collective.algorithms().indexOf(algorithm));
        }
    }

    private static final Formula LOG = (_, _, log) -> log;
    private static final Formula OTHERS = (_, p, _) -> p - 1;
    private static final Formula OTHERS_TWICE = (_, p, _) -> 2 * (p - 1);
    private static final Formula VECTOR_EACH_ROUND = (n, _, log) -> n * log;
    private static final Formula UNDER_TWO_VECTORS = (n, p, _) -> 2 * n * (p - 1) / p;
    private static final Formula BLOCK_FOR_EACH_OTHER = (n, p, _) -> n * (p - 1);

    private static final List<Cost> COSTS = List.of(
            new Cost(Collective.BARRIER, Algorithm.DISSEMINATION, LOG, (_, _, _) -> 0),
            new Cost(Collective.BROADCAST, Algorithm.BINOMIAL, LOG, VECTOR_EACH_ROUND),
            new Cost(Collective.BROADCAST, Algorithm.DIRECT, OTHERS, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.BROADCAST, Algorithm.RING, OTHERS_TWICE, UNDER_TWO_VECTORS),
            new Cost(Collective.BROADCAST, Algorithm.CHAIN, (_, _, _) -> 1, (n, _, _) -> n),
            new Cost(Collective.REDUCE, Algorithm.BINOMIAL, LOG, VECTOR_EACH_ROUND),
            new Cost(Collective.REDUCE, Algorithm.DIRECT, OTHERS_TWICE, UNDER_TWO_VECTORS),
            new Cost(Collective.REDUCE, Algorithm.HALVING, (_, p, log) -> log + p - 1, UNDER_TWO_VECTORS),
            new Cost(Collective.ALL_REDUCE, Algorithm.DOUBLING, LOG, VECTOR_EACH_ROUND),
            new Cost(Collective.ALL_REDUCE, Algorithm.BINOMIAL, LOG, VECTOR_EACH_ROUND),
            new Cost(Collective.ALL_REDUCE, Algorithm.DIRECT, OTHERS_TWICE, UNDER_TWO_VECTORS),
            new Cost(Collective.ALL_REDUCE, Algorithm.HALVING, (_, _, log) -> 2 * log, UNDER_TWO_VECTORS),
            new Cost(Collective.ALL_REDUCE, Algorithm.RING, OTHERS_TWICE, UNDER_TWO_VECTORS),
            new Cost(Collective.REDUCE_SCATTER, Algorithm.DIRECT, OTHERS, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.REDUCE_SCATTER, Algorithm.HALVING, (_, _, log) -> log + 1, (n, p, _) -> n * p),
            new Cost(Collective.REDUCE_SCATTER, Algorithm.RING, OTHERS, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.GATHER, Algorithm.BINOMIAL, LOG, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.GATHER, Algorithm.DIRECT, OTHERS, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.SCATTER, Algorithm.BINOMIAL, LOG, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.SCATTER, Algorithm.DIRECT, OTHERS, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.ALL_GATHER, Algorithm.BRUCK, LOG, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.ALL_GATHER, Algorithm.DIRECT, OTHERS, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.ALL_GATHER, Algorithm.RING, OTHERS, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.ALL_TO_ALL, Algorithm.BRUCK, LOG, (n, p, log) -> n * p / 2 * log),
            new Cost(Collective.ALL_TO_ALL, Algorithm.DIRECT, OTHERS, BLOCK_FOR_EACH_OTHER),
            new Cost(Collective.SCAN, Algorithm.DOUBLING, LOG, VECTOR_EACH_ROUND),
            new Cost(Collective.SCAN, Algorithm.CHAIN, (_, _, _) -> 1, (n, _, _) -> n),
            new Cost(
                    Collective.EXCLUSIVE_SCAN,
                    Algorithm.DOUBLING,
                    (_, _, log) -> log + 1,
                    (n, _, log) -> n * (log + 1)),
            new Cost(Collective.EXCLUSIVE_SCAN, Algorithm.CHAIN, (_, _, _) -> 2, (n, _, _) -> 2 * n));

    @ParameterizedTest
    @ValueSource(ints = {4, 16, 64, 256})
    void messagesAndBytesGrowAsDocumented(int size) {
        List<Cost> costs = COSTS.stream()
                .filter(cost -> size <= MAX_ALL_PAIRS || !cost.usesAllPairs())
                .toList();
        check(size, costs);
    }

    /** A rule cannot tell two barriers apart by their length. */
    @ParameterizedTest
    @ValueSource(ints = {4, 16, 64})
    void theOtherBarrierToo(int size) {
        check(size, List.of(new Cost(Collective.BARRIER, Algorithm.BINOMIAL, LOG, (_, _, _) -> 0)));
    }

    private static void check(int size, List<Cost> costs) {
        // What each rank has sent to each other, by cost, sender and receiver.
        long[][][] messages = new long[costs.size()][size][size];
        long[][][] bytes = new long[costs.size()][size][size];
        String rules = costs.stream()
                .map(cost -> cost.collective + ":" + cost.algorithm + ":" + cost.length())
                .collect(Collectors.joining(","));

        Mpi.builder()
                .set("coll.sm", "false")
                .set("coll.algorithms", rules)
                .set("sm.ring.size", "16k")
                .runThreads(size, mpi -> {
                    int rank = mpi.world().rank();
                    Engine engine = mpi.world().owner.engine();
                    for (int i = 0; i < costs.size(); i++) {
                        addSent(engine, -1, messages[i][rank], bytes[i][rank]);
                        run(mpi.world(), costs.get(i));
                        addSent(engine, 1, messages[i][rank], bytes[i][rank]);
                    }
                });

        int log = Integer.numberOfTrailingZeros(size);
        for (int i = 0; i < costs.size(); i++) {
            Cost cost = costs.get(i);
            assertThat(List.of(busiest(messages[i]), busiest(bytes[i])))
                    .as("%s by %s", cost.collective, cost.algorithm)
                    .containsExactly(
                            cost.messages.of(cost.length(), size, log), cost.bytes.of(cost.length(), size, log));
        }
    }

    private static void addSent(Engine engine, int sign, long[] messages, long[] bytes) {
        engine.lock();
        try {
            for (int peer = 0; peer < messages.length; peer++) {
                PeerCounters sent = engine.dump().countersOf(peer);
                for (TransferMethod method : TransferMethod.values()) {
                    messages[peer] += sign * sent.messages(method);
                    bytes[peer] += sign * sent.bytes(method);
                }
            }
        } finally {
            engine.unlock();
        }
    }

    /** The most that any rank has sent or received. */
    private static long busiest(long[][] sent) {
        return IntStream.range(0, sent.length)
                .mapToLong(rank -> Math.max(
                        Arrays.stream(sent[rank]).sum(),
                        Arrays.stream(sent).mapToLong(row -> row[rank]).sum()))
                .max()
                .orElseThrow();
    }

    private static void run(Communicator world, Cost cost) {
        MpiBuffer one = MpiBuffer.of(new byte[cost.length()]);
        MpiBuffer all = MpiBuffer.of(new byte[cost.hasBlocks() ? cost.length() * world.size() : 0]);
        switch (cost.collective) {
            case BARRIER -> world.barrier();
            case BROADCAST -> world.broadcast(one, 1);
            case REDUCE -> world.reduce(one, one, Op.SUM, 1);
            case ALL_REDUCE -> world.allReduce(one, Op.SUM);
            case REDUCE_SCATTER -> world.reduceScatter(all, one, Op.SUM);
            case GATHER -> world.gather(one, all, 1);
            case SCATTER -> world.scatter(all, one, 1);
            case ALL_GATHER -> world.allGather(one, all);
            case ALL_TO_ALL -> world.allToAll(all, all);
            case SCAN -> world.scan(one, one, Op.SUM);
            case EXCLUSIVE_SCAN -> world.exclusiveScan(one, one, Op.SUM);
        }
    }
}
