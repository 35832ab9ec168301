package io.jmpi.runtime.coll.plan;

/** How strictly a reduction keeps to one order of operations. Each is stricter than the last. */
enum ReductionOrder {
    /** The same on every run with the same ranks, placement and settings. */
    ANY,
    /** A lower rank's operand is always on the left. */
    RANKS,
    /** The brackets too depend only on the number of ranks: they are those of {@link PowerOfTwoFold}'s tree. */
    TREE
}
