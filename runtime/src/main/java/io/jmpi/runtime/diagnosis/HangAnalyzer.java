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

/** Draws conclusions from the ranks' statements, each as a sentence. */
final class HangAnalyzer {
    private static final int MAX_CYCLE_NAMED = 12;

    private final SortedMap<Integer, RankSnapshot> statements;
    private final Map<Integer, BitSet> missingVotes;
    private final Map<Integer, BitSet> dependencies = new HashMap<>();
    private final Map<Meeting, BitSet> absentees = new LinkedHashMap<>();
    private final Map<Meeting, String> calls = new HashMap<>();

    /** One collective of one communicator. */
    private record Meeting(String communicator, long number) {}

    private record Wanted(String communicator, int source, int tag, String place) {}

    HangAnalyzer(SortedMap<Integer, RankSnapshot> statements, Map<Integer, BitSet> missingVotes) {
        this.missingVotes = missingVotes;
        this.statements = statements;
        for (RankSnapshot statement : statements.values()) {
            addDependencies(statement.dependencies());
            for (Wait wait : statement.waits()) {
                if (wait.kind() == Kind.COLLECTIVE) {
                    absentees.computeIfAbsent(meetingOf(wait), this::absenteesOf);
                    calls.putIfAbsent(meetingOf(wait), wait.call());
                }
            }
        }
    }

    List<String> missingRanks() {
        List<String> sentences = new ArrayList<>();
        absentees.forEach((meeting, ranks) -> {
            if (!ranks.isEmpty()) {
                sentences.add("Missing from " + calls.get(meeting) + " on " + meeting.communicator + ": "
                        + RankNames.of(ranks) + ".");
            }
        });
        Set<String> votes = new HashSet<>();
        statements.forEach((rank, statement) -> {
            BitSet missing = missingVotes.getOrDefault(rank, new BitSet());
            for (Wait wait : statement.waits()) {
                String vote = wait.call() + " on " + wait.communicator();
                if (wait.kind() == Kind.VOTE && !missing.isEmpty() && votes.add(vote)) {
                    sentences.add("Missing from " + vote + ": " + RankNames.of(missing) + ".");
                }
            }
        });
        return sentences;
    }

    /** For each rank, the first receive that a held message misses in just one respect. */
    List<String> nearMisses() {
        List<String> sentences = new ArrayList<>();
        statements.forEach((rank, statement) -> Stream.concat(
                        statement.waits().stream()
                                .filter(wait -> wait.kind() == Kind.RECEIVE)
                                .map(wait -> new Wanted(wait.communicator(), wait.peer(), wait.tag(), wait.line())),
                        statement.posted().stream()
                                .map(posted -> new Wanted(
                                        posted.communicator(),
                                        posted.source(),
                                        posted.tag(),
                                        "with a pending receive")))
                .flatMap(wanted ->
                        statement.held().stream().flatMap(held -> describeNearMiss(rank, wanted, held).stream()))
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
        for (int start : statements.keySet()) {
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
        boolean noWayOut = known.stream().filter(Dependency::alternative).allMatch(each -> isWaiting(each.awaited()));
        for (Dependency dependency : known) {
            if (noWayOut || !dependency.alternative()) {
                dependencies
                        .computeIfAbsent(dependency.waiter(), _ -> new BitSet())
                        .set(dependency.awaited());
            }
        }
    }

    private boolean isWaiting(int rank) {
        RankSnapshot statement = statements.get(rank);
        return statement != null && !statement.waits().isEmpty();
    }

    private BitSet awaitedBy(int rank) {
        BitSet awaited = (BitSet) dependencies.getOrDefault(rank, new BitSet()).clone();
        RankSnapshot statement = statements.get(rank);
        for (Wait wait : statement == null ? List.<Wait>of() : statement.waits()) {
            if (wait.kind() == Kind.COLLECTIVE) {
                awaited.or(absentees.getOrDefault(meetingOf(wait), new BitSet()));
            } else if (wait.kind() == Kind.VOTE) {
                awaited.or(missingVotes.getOrDefault(rank, new BitSet()));
            } else if (wait.peer() != RankSnapshot.ANY) {
                awaited.set(wait.peer());
            }
        }
        return awaited;
    }

    private BitSet absenteesOf(Meeting meeting) {
        BitSet absent = new BitSet();
        statements.forEach((rank, statement) -> absent.set(
                rank,
                statement.collectivesBegun().getOrDefault(meeting.communicator, Long.MAX_VALUE) <= meeting.number));
        return absent;
    }

    private static Meeting meetingOf(Wait wait) {
        return new Meeting(wait.communicator(), wait.number());
    }

    private static Optional<String> describeNearMiss(int rank, Wanted wanted, Unmatched held) {
        boolean source = wanted.source == RankSnapshot.ANY || wanted.source == held.source();
        boolean tag = wanted.tag == RankSnapshot.ANY || wanted.tag == held.tag();
        boolean communicator = wanted.communicator.equals(held.communicator());
        String sent = " " + wanted.place + ", but rank " + held.source() + " has sent it ";
        if (source && communicator && !tag) {
            return Optional.of(
                    "Wrong tag? Rank " + rank + " waits for tag " + wanted.tag + sent + "tag " + held.tag() + ".");
        }
        if (source && tag && !communicator) {
            return Optional.of("Wrong communicator? Rank " + rank + " waits on " + wanted.communicator + sent
                    + "that tag on " + held.communicator() + ".");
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
