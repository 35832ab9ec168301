package io.jmpi.runtime.diagnosis;

import io.jmpi.runtime.diagnosis.RankSnapshot.Dependency;
import io.jmpi.runtime.diagnosis.RankSnapshot.Kind;
import io.jmpi.runtime.diagnosis.RankSnapshot.Unmatched;
import io.jmpi.runtime.diagnosis.RankSnapshot.Wait;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Draws conclusions from the ranks' snapshots, each as a sentence. */
final class HangAnalyzer {
    private static final int MAX_CYCLE_NAMED = 12;

    private final SortedMap<Integer, RankSnapshot> snapshots;
    private final Map<Integer, BitSet> missingVotes;
    private final Map<Integer, BitSet> dependencies = new HashMap<>();
    private final Map<CollectiveId, BitSet> missingByCollective = new LinkedHashMap<>();
    private final Map<CollectiveId, String> calls = new HashMap<>();

    /** One collective of one communicator. */
    private record CollectiveId(String communicator, long number) {}

    private record Wanted(String communicator, int source, int tag, String place) {}

    HangAnalyzer(SortedMap<Integer, RankSnapshot> snapshots, Map<Integer, BitSet> missingVotes) {
        this.missingVotes = missingVotes;
        this.snapshots = snapshots;
        for (RankSnapshot snapshot : snapshots.values()) {
            addDependencies(snapshot.dependencies());
            for (Wait wait : snapshot.waits()) {
                if (wait.kind() == Kind.COLLECTIVE) {
                    missingByCollective.computeIfAbsent(collectiveOf(wait), this::missingFrom);
                    calls.putIfAbsent(collectiveOf(wait), wait.call());
                }
            }
        }
    }

    List<String> missingRanks() {
        List<String> sentences = new ArrayList<>();
        missingByCollective.forEach((collective, ranks) -> {
            if (!ranks.isEmpty()) {
                sentences.add("Missing from " + calls.get(collective) + " on " + collective.communicator + ": "
                        + RankNames.of(ranks) + ".");
            }
        });
        Set<String> votes = new HashSet<>();
        snapshots.forEach((rank, snapshot) -> {
            BitSet missing = missingVotes.getOrDefault(rank, new BitSet());
            for (Wait wait : snapshot.waits()) {
                String vote = wait.call() + " on " + wait.communicator();
                if (wait.kind() == Kind.VOTE && !missing.isEmpty() && votes.add(vote)) {
                    sentences.add("Missing from " + vote + ": " + RankNames.of(missing) + ".");
                }
            }
        });
        return sentences;
    }

    /** For each rank, the first receive that differs from an unexpected message only in tag, source or communicator. */
    List<String> nearMisses() {
        List<String> sentences = new ArrayList<>();
        snapshots.forEach((rank, snapshot) -> Stream.concat(
                        snapshot.waits().stream()
                                .filter(wait -> wait.kind() == Kind.RECEIVE)
                                .map(wait -> new Wanted(wait.communicator(), wait.peer(), wait.tag(), wait.line())),
                        snapshot.posted().stream()
                                .map(posted -> new Wanted(
                                        posted.communicator(),
                                        posted.source(),
                                        posted.tag(),
                                        "with a pending receive")))
                .flatMap(wanted -> snapshot.unexpected().stream()
                        .flatMap(unexpected -> describeNearMiss(rank, wanted, unexpected).stream()))
                .findFirst()
                .ifPresent(sentences::add));
        return sentences;
    }

    /** A depth-first search with a stack of its own, since a cycle may be as long as the job. */
    List<String> cycles() {
        List<String> sentences = new ArrayList<>();
        BitSet seen = new BitSet();
        BitSet onPath = new BitSet();
        Deque<Integer> path = new ArrayDeque<>();
        for (int start : snapshots.keySet()) {
            for (int next = seen.get(start) ? -1 : start; next >= 0 || !path.isEmpty(); ) {
                if (next >= 0) {
                    seen.set(next);
                    onPath.set(next);
                    path.addLast(next);
                    BitSet back = awaitedBy(next);
                    back.and(onPath);
                    back.stream().findFirst().ifPresent(first -> sentences.add(describeCycle(path, first)));
                } else {
                    onPath.clear(path.removeLast());
                }
                BitSet onward = path.isEmpty() ? new BitSet() : awaitedBy(path.getLast());
                onward.andNot(seen);
                next = onward.nextSetBit(0);
            }
        }
        return sentences;
    }

    /** A wait with alternatives is stuck only if all of them are. */
    private void addDependencies(List<Dependency> known) {
        boolean allWait = known.stream().filter(Dependency::alternative).allMatch(each -> isWaiting(each.awaited()));
        for (Dependency dependency : known) {
            if (allWait || !dependency.alternative()) {
                dependencies
                        .computeIfAbsent(dependency.waiter(), _ -> new BitSet())
                        .set(dependency.awaited());
            }
        }
    }

    private boolean isWaiting(int rank) {
        RankSnapshot snapshot = snapshots.get(rank);
        return snapshot != null && !snapshot.waits().isEmpty();
    }

    private BitSet awaitedBy(int rank) {
        BitSet awaited = (BitSet) dependencies.getOrDefault(rank, new BitSet()).clone();
        RankSnapshot snapshot = snapshots.get(rank);
        for (Wait wait : snapshot == null ? List.<Wait>of() : snapshot.waits()) {
            if (wait.kind() == Kind.COLLECTIVE) {
                awaited.or(missingByCollective.getOrDefault(collectiveOf(wait), new BitSet()));
            } else if (wait.kind() == Kind.VOTE) {
                awaited.or(missingVotes.getOrDefault(rank, new BitSet()));
            } else if (wait.peer() != RankSnapshot.ANY) {
                awaited.set(wait.peer());
            }
        }
        return awaited;
    }

    private BitSet missingFrom(CollectiveId collective) {
        BitSet missing = new BitSet();
        snapshots.forEach((rank, snapshot) -> missing.set(
                rank,
                snapshot.collectivesBegun().getOrDefault(collective.communicator, Long.MAX_VALUE)
                        <= collective.number));
        return missing;
    }

    private static CollectiveId collectiveOf(Wait wait) {
        return new CollectiveId(wait.communicator(), wait.number());
    }

    private static Optional<String> describeNearMiss(int rank, Wanted wanted, Unmatched unexpected) {
        boolean source = wanted.source == RankSnapshot.ANY || wanted.source == unexpected.source();
        boolean tag = wanted.tag == RankSnapshot.ANY || wanted.tag == unexpected.tag();
        boolean communicator = wanted.communicator.equals(unexpected.communicator());
        String sent = " " + wanted.place + ", but rank " + unexpected.source() + " has sent it ";
        if (source && communicator && !tag) {
            return Optional.of("Wrong tag? Rank " + rank + " waits for tag " + wanted.tag + sent + "tag "
                    + unexpected.tag() + ".");
        }
        if (source && tag && !communicator) {
            return Optional.of("Wrong communicator? Rank " + rank + " waits on " + wanted.communicator + sent
                    + "that tag on " + unexpected.communicator() + ".");
        }
        return tag && communicator && !source
                ? Optional.of("Wrong source? Rank " + rank + " waits for rank " + wanted.source + sent + "that tag.")
                : Optional.empty();
    }

    private static String describeCycle(Deque<Integer> path, int first) {
        List<Integer> cycle = path.stream().dropWhile(rank -> rank != first).toList();
        return "Wait cycle, in which each rank waits for the next: "
                + cycle.stream()
                        .limit(MAX_CYCLE_NAMED)
                        .map(rank -> rank + " -> ")
                        .collect(Collectors.joining())
                + (cycle.size() > MAX_CYCLE_NAMED ? (cycle.size() - MAX_CYCLE_NAMED) + " more -> " : "") + first + ".";
    }
}
