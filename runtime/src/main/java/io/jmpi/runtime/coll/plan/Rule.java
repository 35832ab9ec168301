package io.jmpi.runtime.coll.plan;

/**
 * One row of the {@link DecisionTable}.
 *
 * @param maxBytes of the vector, or of the average rank's block if the collective has one for each
 */
public record Rule(Collective collective, Algorithm algorithm, long maxBytes, int maxRanks, Where where) {
    /** The placements for which a rule holds. */
    enum Where {
        ANYWHERE,
        WITHIN_HOST,
        OVERSUBSCRIBED
    }

    public static Rule use(Collective collective, Algorithm algorithm) {
        return new Rule(collective, algorithm, Long.MAX_VALUE, Integer.MAX_VALUE, Where.ANYWHERE);
    }

    public Rule upToBytes(long bytes) {
        return new Rule(collective, algorithm, bytes, maxRanks, where);
    }

    Rule upToRanks(int ranks) {
        return new Rule(collective, algorithm, maxBytes, ranks, where);
    }

    Rule withinHost() {
        return new Rule(collective, algorithm, maxBytes, maxRanks, Where.WITHIN_HOST);
    }

    Rule whenOversubscribed() {
        return new Rule(collective, algorithm, maxBytes, maxRanks, Where.OVERSUBSCRIBED);
    }

    boolean covers(Collective called, long bytes, Subgroup group) {
        boolean placed =
                where == Where.WITHIN_HOST ? group.hostCount() == 1 : where == Where.ANYWHERE || group.oversubscribed;
        return called == collective && bytes <= maxBytes && group.size <= maxRanks && placed;
    }
}
