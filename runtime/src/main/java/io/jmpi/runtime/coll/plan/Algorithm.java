package io.jmpi.runtime.coll.plan;

import java.util.Locale;

/** The patterns of messages, most of which serve several collectives. */
public enum Algorithm {
    DISSEMINATION(ReductionOrder.ANY),
    BINOMIAL(ReductionOrder.TREE),
    DOUBLING(ReductionOrder.TREE),
    HALVING(ReductionOrder.TREE),
    BRUCK(ReductionOrder.ANY),
    RING(ReductionOrder.ANY),
    CHAIN(ReductionOrder.RANKS),
    DIRECT(ReductionOrder.ANY),
    TWO_LEVEL(ReductionOrder.ANY),
    STRIPED(ReductionOrder.ANY);

    private final ReductionOrder keeps;

    Algorithm(ReductionOrder keeps) {
        this.keeps = keeps;
    }

    boolean suits(Subgroup group, ReductionOrder needed) {
        boolean placed = this == TWO_LEVEL ? group.isLayered() : this != STRIPED || group.hostCount() > 1;
        return placed && keeps.compareTo(needed) >= 0;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
