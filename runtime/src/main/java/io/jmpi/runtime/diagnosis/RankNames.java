package io.jmpi.runtime.diagnosis;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Collectors;

/** Names sets of ranks in a sentence. */
public final class RankNames {
    private static final int MAX_RUNS = 16;

    private RankNames() {}

    /** As in "rank 3", or "ranks 0, 1, 2 and 5 more". */
    public static String list(List<Integer> ranks, int maxNamed) {
        int named = Math.min(ranks.size(), maxNamed);
        return (ranks.size() == 1 ? "rank " : "ranks ")
                + ranks.stream().limit(named).map(String::valueOf).collect(Collectors.joining(", "))
                + (named < ranks.size() ? " and " + (ranks.size() - named) + " more" : "");
    }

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
