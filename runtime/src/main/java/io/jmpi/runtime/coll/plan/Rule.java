package io.jmpi.runtime.coll.plan;

/**
 * One row of the {@link DecisionTable}.
 *
 * @param maxBytes of the vector, or of the average rank's block if the collective has one for each
 */
public record Rule(
        Collective collective, Algorithm algorithm, long maxBytes, long maxBytesPerRank, int maxRanks, Where where) {
    /** The placements for which a rule holds. */
    enum Where {
        ANYWHERE,
        WITHIN_HOST,
        LAYERED,
        OVERSUBSCRIBED
    }

    public static Rule use(Collective collective, Algorithm algorithm) {
        return new Rule(collective, algorithm, Long.MAX_VALUE, Long.MAX_VALUE, Integer.MAX_VALUE, Where.ANYWHERE);
    }

    public Rule upToBytes(long bytes) {
        return new Rule(collective, algorithm, bytes, maxBytesPerRank, maxRanks, where);
    }

    /** For a rule that gives way to a chain, which takes longer to fill the more ranks there are. */
    Rule upToBytesPerRank(long bytes) {
        return new Rule(collective, algorithm, maxBytes, bytes, maxRanks, where);
    }

    Rule upToRanks(int ranks) {
        return new Rule(collective, algorithm, maxBytes, maxBytesPerRank, ranks, where);
    }

    Rule withinHost() {
        return new Rule(collective, algorithm, maxBytes, maxBytesPerRank, maxRanks, Where.WITHIN_HOST);
    }

    /** For several hosts, one of which has several ranks. */
    Rule whenLayered() {
        return new Rule(collective, algorithm, maxBytes, maxBytesPerRank, maxRanks, Where.LAYERED);
    }

    Rule whenOversubscribed() {
        return new Rule(collective, algorithm, maxBytes, maxBytesPerRank, maxRanks, Where.OVERSUBSCRIBED);
    }

    boolean covers(Collective called, long bytes, Subgroup group) {
        boolean placed = where == Where.ANYWHERE
                || (where == Where.WITHIN_HOST && group.hostCount() == 1)
                || (where == Where.LAYERED && group.isLayered())
                || (where == Where.OVERSUBSCRIBED && group.oversubscribed);
        return called == collective
                && bytes <= maxBytes
                && Math.ceilDiv(bytes, group.size) <= maxBytesPerRank
                && group.size <= maxRanks
                && placed;
    }
}
