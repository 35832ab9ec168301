package io.jmpi.runtime.coll.plan;

import java.util.Locale;

/** The patterns of messages, most of which serve several collectives. */
public enum Algorithm {
    DISSEMINATION(Order.ANY),
    BINOMIAL(Order.TREE),
    DOUBLING(Order.TREE),
    HALVING(Order.TREE),
    BRUCK(Order.ANY),
    RING(Order.ANY),
    CHAIN(Order.RANKS),
    DIRECT(Order.ANY),
    TWO_LEVEL(Order.ANY),
    STRIPED(Order.ANY);

    private final Order keeps;

    Algorithm(Order keeps) {
        this.keeps = keeps;
    }

    boolean suits(Team team, Order needed) {
        return keeps.compareTo(needed) >= 0 && (team.isLayered() || (this != TWO_LEVEL && this != STRIPED));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
