package io.jmpi.runtime.coll.plan;

import static io.jmpi.runtime.coll.plan.Algorithm.BINOMIAL;
import static io.jmpi.runtime.coll.plan.Algorithm.BRUCK;
import static io.jmpi.runtime.coll.plan.Algorithm.CHAIN;
import static io.jmpi.runtime.coll.plan.Algorithm.DIRECT;
import static io.jmpi.runtime.coll.plan.Algorithm.DISSEMINATION;
import static io.jmpi.runtime.coll.plan.Algorithm.DOUBLING;
import static io.jmpi.runtime.coll.plan.Algorithm.HALVING;
import static io.jmpi.runtime.coll.plan.Algorithm.RING;
import static io.jmpi.runtime.coll.plan.Algorithm.STRIPED;
import static io.jmpi.runtime.coll.plan.Algorithm.TWO_LEVEL;
import static io.jmpi.runtime.coll.plan.Collective.ALL_GATHER;
import static io.jmpi.runtime.coll.plan.Collective.ALL_REDUCE;
import static io.jmpi.runtime.coll.plan.Collective.ALL_TO_ALL;
import static io.jmpi.runtime.coll.plan.Collective.BARRIER;
import static io.jmpi.runtime.coll.plan.Collective.BROADCAST;
import static io.jmpi.runtime.coll.plan.Collective.EXCLUSIVE_SCAN;
import static io.jmpi.runtime.coll.plan.Collective.GATHER;
import static io.jmpi.runtime.coll.plan.Collective.REDUCE;
import static io.jmpi.runtime.coll.plan.Collective.REDUCE_SCATTER;
import static io.jmpi.runtime.coll.plan.Collective.SCAN;
import static io.jmpi.runtime.coll.plan.Collective.SCATTER;
import static io.jmpi.runtime.coll.plan.Rule.use;

import java.util.List;

/**
 * Chooses algorithms. It uses only values that are equal on all ranks, and so not the kinds of memory. The first rule
 * that covers the call, and whose algorithm suits it, wins. The striped algorithms need several hosts, and the
 * two-level ones also a host with several ranks.
 */
final class DecisionTable {
    private static final long KIB = 1 << 10;
    private static final long MIB = 1 << 20;

    /** Every pair that talks costs a ring, and every ring has to be polled. */
    private static final int FEW_RANKS = 16;

    private static final List<Rule> TABLE = List.of(
            use(BARRIER, TWO_LEVEL),
            use(BARRIER, BINOMIAL).whenOversubscribed(),
            use(BARRIER, DISSEMINATION),
            use(BROADCAST, TWO_LEVEL).upToBytesPerRank(64 * KIB),
            use(BROADCAST, STRIPED).whenLayered(),
            use(BROADCAST, BINOMIAL).upToBytes(64 * KIB),
            use(BROADCAST, BINOMIAL).upToRanks(2),
            use(BROADCAST, DIRECT).withinHost().upToRanks(FEW_RANKS / 2),
            use(BROADCAST, RING).withinHost().upToBytes(8 * MIB),
            use(BROADCAST, RING).upToBytes(8 * MIB).upToBytesPerRank(512 * KIB),
            use(BROADCAST, CHAIN),
            use(REDUCE, TWO_LEVEL).upToBytesPerRank(64 * KIB),
            use(REDUCE, STRIPED).whenLayered(),
            use(REDUCE, BINOMIAL).upToBytes(32 * KIB),
            use(REDUCE, DIRECT).withinHost().upToRanks(FEW_RANKS),
            use(REDUCE, HALVING).upToBytesPerRank(512 * KIB),
            use(REDUCE, STRIPED),
            use(REDUCE, HALVING),
            use(ALL_REDUCE, TWO_LEVEL).upToBytes(64 * KIB),
            use(ALL_REDUCE, STRIPED).whenLayered(),
            use(ALL_REDUCE, BINOMIAL).whenOversubscribed().upToBytes(8 * KIB),
            use(ALL_REDUCE, DOUBLING).upToBytes(8 * KIB),
            use(ALL_REDUCE, DIRECT).withinHost().upToRanks(FEW_RANKS),
            use(ALL_REDUCE, HALVING).upToBytes(4 * MIB),
            use(ALL_REDUCE, RING),
            use(ALL_REDUCE, HALVING),
            use(REDUCE_SCATTER, DIRECT).withinHost().upToRanks(FEW_RANKS / 4),
            use(REDUCE_SCATTER, HALVING).upToBytes(2 * KIB),
            use(REDUCE_SCATTER, DIRECT).withinHost().upToRanks(FEW_RANKS),
            use(REDUCE_SCATTER, HALVING).upToBytes(16 * KIB),
            use(REDUCE_SCATTER, STRIPED).whenLayered(),
            use(REDUCE_SCATTER, RING),
            use(REDUCE_SCATTER, HALVING),
            use(GATHER, BINOMIAL).upToBytes(2 * KIB),
            use(GATHER, DIRECT).upToBytes(256 * KIB),
            use(GATHER, STRIPED).whenLayered(),
            use(GATHER, DIRECT),
            use(SCATTER, BINOMIAL).upToBytes(2 * KIB),
            use(SCATTER, DIRECT).upToBytes(256 * KIB),
            use(SCATTER, STRIPED).whenLayered(),
            use(SCATTER, DIRECT),
            use(ALL_GATHER, TWO_LEVEL).upToBytes(16 * KIB),
            use(ALL_GATHER, STRIPED).whenLayered(),
            use(ALL_GATHER, BRUCK).upToBytes(4 * KIB),
            use(ALL_GATHER, DIRECT).withinHost().upToRanks(FEW_RANKS),
            use(ALL_GATHER, RING),
            use(ALL_TO_ALL, DIRECT).upToRanks(FEW_RANKS / 2),
            use(ALL_TO_ALL, BRUCK).upToBytes(256),
            use(ALL_TO_ALL, DIRECT),
            use(SCAN, DOUBLING).upToBytes(MIB),
            use(SCAN, CHAIN),
            use(SCAN, DOUBLING),
            use(EXCLUSIVE_SCAN, DOUBLING).upToBytes(MIB),
            use(EXCLUSIVE_SCAN, CHAIN),
            use(EXCLUSIVE_SCAN, DOUBLING));

    private DecisionTable() {}

    /** Tries the user's rules before the table's. */
    static Algorithm choose(
            List<Rule> overrides, Collective collective, long bytes, Subgroup group, ReductionOrder order) {
        for (List<Rule> rules : List.of(overrides, TABLE)) {
            for (Rule rule : rules) {
                if (rule.covers(collective, bytes, group) && rule.algorithm().suits(group, order)) {
                    return rule.algorithm();
                }
            }
        }
        throw new AssertionError("the table has no " + collective + " that keeps the order " + order);
    }
}
