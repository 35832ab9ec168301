package io.jmpi.runtime.coll.plan;

/**
 * One row of the {@link Selection} table.
 *
 * @param maxBytes of the vector, or of the average rank's block if the collective has one for each
 * @param inHost whether it holds only for ranks that all share memory
 */
public record Rule(Collective collective, Algorithm algorithm, long maxBytes, int maxRanks, boolean inHost) {
    public static Rule use(Collective collective, Algorithm algorithm) {
        return new Rule(collective, algorithm, Long.MAX_VALUE, Integer.MAX_VALUE, false);
    }

    public Rule upToBytes(long bytes) {
        return new Rule(collective, algorithm, bytes, maxRanks, inHost);
    }

    Rule upToRanks(int ranks) {
        return new Rule(collective, algorithm, maxBytes, ranks, inHost);
    }

    Rule withinHost() {
        return new Rule(collective, algorithm, maxBytes, maxRanks, true);
    }

    boolean covers(Collective called, long bytes, Team team) {
        return called == collective && bytes <= maxBytes && team.size <= maxRanks && (!inHost || team.hostCount() == 1);
    }
}
