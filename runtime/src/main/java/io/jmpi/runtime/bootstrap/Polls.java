package io.jmpi.runtime.bootstrap;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A job's open polls. Each is decided once all of its electorate have voted or gone. The coordinator alone says who
 * has gone, and it alone counts, so no failure of a rank can leave two others with different results.
 */
final class Polls {
    private final Map<Vote.Poll, Box> open = new LinkedHashMap<>();

    private record Box(BitSet awaited, List<Verdict.Ballot> ballots) {}

    void cast(int rank, Vote vote) {
        Box box = open.computeIfAbsent(
                vote.poll(), _ -> new Box((BitSet) vote.electorate().clone(), new ArrayList<>()));
        if (box.awaited.get(rank)) {
            box.awaited.clear(rank);
            box.ballots.add(new Verdict.Ballot(rank, vote.motion(), vote.value()));
        }
    }

    /** Closes the polls that wait for nobody who is {@code present}. Votes of the others do not count. */
    List<Verdict> close(BitSet present) {
        List<Verdict> verdicts = new ArrayList<>();
        open.forEach((poll, box) -> {
            if (!box.awaited.intersects(present)) {
                List<Verdict.Ballot> counted = box.ballots.stream()
                        .filter(ballot -> present.get(ballot.rank()))
                        .sorted(Comparator.comparingInt(Verdict.Ballot::rank))
                        .toList();
                verdicts.add(new Verdict(poll, counted, null));
            }
        });
        verdicts.forEach(verdict -> open.remove(verdict.poll()));
        return verdicts;
    }
}
