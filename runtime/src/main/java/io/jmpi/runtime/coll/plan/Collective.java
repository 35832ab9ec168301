package io.jmpi.runtime.coll.plan;

import java.util.List;

/** The collectives, with the algorithms that each has. */
@SuppressWarnings("ImmutableEnumChecker") // the lists are
public enum Collective {
    BARRIER("barrier", Flow.AMONG_ALL, Split.NEITHER, Algorithm.DISSEMINATION, Algorithm.BINOMIAL, Algorithm.TWO_LEVEL),
    BROADCAST(
            "broadcast",
            Flow.FROM_ROOT,
            Split.NEITHER,
            Algorithm.BINOMIAL,
            Algorithm.DIRECT,
            Algorithm.RING,
            Algorithm.CHAIN,
            Algorithm.TWO_LEVEL,
            Algorithm.STRIPED),
    REDUCE(
            "reduce",
            Flow.TO_ROOT,
            Split.NEITHER,
            Algorithm.BINOMIAL,
            Algorithm.DIRECT,
            Algorithm.HALVING,
            Algorithm.TWO_LEVEL,
            Algorithm.STRIPED),
    ALL_REDUCE(
            "allReduce",
            Flow.AMONG_ALL,
            Split.NEITHER,
            Algorithm.DOUBLING,
            Algorithm.BINOMIAL,
            Algorithm.DIRECT,
            Algorithm.HALVING,
            Algorithm.RING,
            Algorithm.TWO_LEVEL,
            Algorithm.STRIPED),
    REDUCE_SCATTER(
            "reduceScatter",
            Flow.AMONG_ALL,
            Split.INPUT,
            Algorithm.DIRECT,
            Algorithm.HALVING,
            Algorithm.RING,
            Algorithm.STRIPED),
    GATHER("gather", Flow.TO_ROOT, Split.OUTPUT, Algorithm.BINOMIAL, Algorithm.DIRECT, Algorithm.STRIPED),
    SCATTER("scatter", Flow.FROM_ROOT, Split.INPUT, Algorithm.BINOMIAL, Algorithm.DIRECT, Algorithm.STRIPED),
    ALL_GATHER(
            "allGather",
            Flow.AMONG_ALL,
            Split.OUTPUT,
            Algorithm.BRUCK,
            Algorithm.DIRECT,
            Algorithm.RING,
            Algorithm.TWO_LEVEL,
            Algorithm.STRIPED),
    ALL_TO_ALL("allToAll", Flow.AMONG_ALL, Split.BOTH, Algorithm.BRUCK, Algorithm.DIRECT),
    SCAN("scan", Flow.AMONG_ALL, Split.NEITHER, Algorithm.DOUBLING, Algorithm.CHAIN),
    EXCLUSIVE_SCAN("exclusiveScan", Flow.AMONG_ALL, Split.NEITHER, Algorithm.DOUBLING, Algorithm.CHAIN);

    public final boolean onlyRootSends;
    public final boolean onlyRootReceives;

    /** Whether the input has a block for each rank. */
    public final boolean splitsInput;

    /** Whether the output has a block from each rank. */
    public final boolean joinsOutput;

    private final String title;
    private final List<Algorithm> algorithms;

    private enum Flow {
        AMONG_ALL,
        FROM_ROOT,
        TO_ROOT
    }

    /** Which of its buffers have a block for each rank. */
    private enum Split {
        NEITHER,
        INPUT,
        OUTPUT,
        BOTH
    }

    Collective(String title, Flow flow, Split blocks, Algorithm... algorithms) {
        this.title = title;
        this.onlyRootSends = flow == Flow.FROM_ROOT;
        this.onlyRootReceives = flow == Flow.TO_ROOT;
        this.splitsInput = blocks == Split.INPUT || blocks == Split.BOTH;
        this.joinsOutput = blocks == Split.OUTPUT || blocks == Split.BOTH;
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
