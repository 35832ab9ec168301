package io.jmpi.runtime.diagnosis;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** Names sets of ranks in a sentence. */
final class RankNames {
    private static final int MAX_RUNS = 16;

    private RankNames() {}

    /** As in "rank 3", or "ranks 0-5, 8". */
    static String of(BitSet ranks) {
        List<String> runs = new ArrayList<>();
        int first = ranks.nextSetBit(0);
        for (; first >= 0 && runs.size() < MAX_RUNS; first = ranks.nextSetBit(ranks.nextClearBit(first))) {
            int last = ranks.nextClearBit(first) - 1;
            runs.add(first == last ? Integer.toString(first) : first + "-" + last);
        }
        return (ranks.cardinality() == 1 ? "rank " : "ranks ")
                + String.join(", ", runs)
                + (first < 0 ? "" : " and " + ranks.get(first, ranks.length()).cardinality() + " more");
    }
}
