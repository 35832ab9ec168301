package io.jmpi.mtl;

import java.util.Arrays;

/**
 * A set of contexts, kept as runs of consecutive numbers. Contexts are handed out in order, so a set of closed ones has
 * no more runs than there are open ones, however many have been closed.
 */
final class ContextSet {
    /** In ascending order, the first context of each run and the context after its last. */
    private long[] edges = new long[8];

    private int size;

    boolean contains(long context) {
        int found = Arrays.binarySearch(edges, 0, size, context);
        int edgesUpTo = found >= 0 ? found + 1 : -found - 1;
        return edgesUpTo % 2 == 1;
    }

    void add(long context) {
        if (!contains(context)) {
            toggleEdge(context);
            toggleEdge(context + 1);
        }
    }

    /** An edge that is there already belongs to a neighbouring run, and removing it joins the two. */
    private void toggleEdge(long edge) {
        int found = Arrays.binarySearch(edges, 0, size, edge);
        if (found >= 0) {
            System.arraycopy(edges, found + 1, edges, found, --size - found);
            return;
        }
        if (size == edges.length) {
            edges = Arrays.copyOf(edges, 2 * size);
        }
        int at = -found - 1;
        System.arraycopy(edges, at, edges, at + 1, size++ - at);
        edges[at] = edge;
    }
}
