package io.jmpi.runtime.coll.plan;

import java.util.List;

/** The collectives, with the algorithms that each has. */
@SuppressWarnings("ImmutableEnumChecker") // the lists are
public enum Collective {
    BARRIER("barrier", Algorithm.DISSEMINATION, Algorithm.BINOMIAL, Algorithm.TWO_LEVEL),
    BROADCAST("broadcast", Algorithm.BINOMIAL, Algorithm.DIRECT, Algorithm.RING, Algorithm.CHAIN, Algorithm.TWO_LEVEL),
    REDUCE("reduce", Algorithm.BINOMIAL, Algorithm.DIRECT, Algorithm.HALVING, Algorithm.TWO_LEVEL),
    ALL_REDUCE(
            "allReduce",
            Algorithm.DOUBLING,
            Algorithm.BINOMIAL,
            Algorithm.DIRECT,
            Algorithm.HALVING,
            Algorithm.RING,
            Algorithm.TWO_LEVEL,
            Algorithm.STRIPED),
    REDUCE_SCATTER("reduceScatter", Algorithm.DIRECT, Algorithm.HALVING, Algorithm.RING),
    GATHER("gather", Algorithm.BINOMIAL, Algorithm.DIRECT),
    SCATTER("scatter", Algorithm.BINOMIAL, Algorithm.DIRECT),
    ALL_GATHER("allGather", Algorithm.BRUCK, Algorithm.DIRECT, Algorithm.RING, Algorithm.TWO_LEVEL),
    ALL_TO_ALL("allToAll", Algorithm.BRUCK, Algorithm.DIRECT),
    SCAN("scan", Algorithm.DOUBLING, Algorithm.CHAIN),
    EXCLUSIVE_SCAN("exclusiveScan", Algorithm.DOUBLING, Algorithm.CHAIN);

    public final boolean onlyRootSends;
    public final boolean onlyRootReceives;

    /** Whether the input has a block for each rank. */
    public final boolean splitsInput;

    /** Whether the output has a block from each rank. */
    public final boolean joinsOutput;

    private final String title;
    private final List<Algorithm> algorithms;

    Collective(String title, Algorithm... algorithms) {
        this.title = title;
        this.onlyRootSends = List.of("broadcast", "scatter").contains(title);
        this.onlyRootReceives = List.of("reduce", "gather").contains(title);
        this.splitsInput = List.of("scatter", "reduceScatter", "allToAll").contains(title);
        this.joinsOutput = List.of("gather", "allGather", "allToAll").contains(title);
        this.algorithms = List.of(algorithms);
    }

    public List<Algorithm> algorithms() {
        return algorithms;
    }

    public boolean reduces() {
        return this == REDUCE || this == ALL_REDUCE || this == REDUCE_SCATTER || isScan();
    }

    public boolean isScan() {
        return this == SCAN || this == EXCLUSIVE_SCAN;
    }

    @Override
    public String toString() {
        return title;
    }
}
