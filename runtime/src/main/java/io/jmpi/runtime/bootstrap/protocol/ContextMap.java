package io.jmpi.runtime.bootstrap.protocol;

import java.util.Arrays;
import java.util.BitSet;

/**
 * The ranks of a communicator, each with its own context for it. A rank can tell from its context whether it has closed
 * the communicator, so nobody has to remember the communicators that are closed. Neither component may be changed.
 *
 * @param ranks those of the job
 * @param contexts in the order of {@code ranks}
 */
@SuppressWarnings("ArrayRecordComponent") // It compares its contents.
public record ContextMap(BitSet ranks, long[] contexts) {
    /** The context of one of the ranks. */
    public long contextOf(int rank) {
        return contexts[ranks.get(0, rank).cardinality()];
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof ContextMap that && ranks.equals(that.ranks) && Arrays.equals(contexts, that.contexts);
    }

    @Override
    public int hashCode() {
        return 31 * ranks.hashCode() + Arrays.hashCode(contexts);
    }
}
