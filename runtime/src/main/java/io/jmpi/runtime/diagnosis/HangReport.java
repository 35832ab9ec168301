package io.jmpi.runtime.diagnosis;

import io.jmpi.runtime.diagnosis.RankSnapshot.Kind;
import io.jmpi.runtime.diagnosis.RankSnapshot.Unmatched;
import io.jmpi.runtime.diagnosis.RankSnapshot.Wait;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntFunction;

/**
 * Explains a job from its ranks' statements. Ranks in the same state share a line, so a large job's report is short.
 */
public final class HangReport {
    private static final int MAX_STATES = 40;
    private static final int MAX_SUSPICIONS = 5;
    private static final int MAX_PEERS_NAMED = 8;

    /** Stands for the peer in a state, so that the ranks of a ring are found to be alike. */
    private static final String PEER = "its peer";

    private final Map<String, Group> byState = new LinkedHashMap<>();

    private static final class Group {
        final BitSet ranks = new BitSet();
        final SortedMap<Integer, Integer> peers = new TreeMap<>();
        final LongSummaryStatistics millis = new LongSummaryStatistics();
    }

    private HangReport() {}

    /**
     * Makes the report.
     *
     * @param silence gives the state of a rank that has made no statement
     * @param missingVotes for each rank that has voted in an open poll, the ranks that have not
     */
    public static String of(
            int size,
            SortedMap<Integer, RankSnapshot> statements,
            IntFunction<String> silence,
            Map<Integer, BitSet> missingVotes) {
        HangReport report = new HangReport();
        for (int rank = 0; rank < size; rank++) {
            RankSnapshot statement = statements.get(rank);
            if (statement == null) {
                report.add(rank, silence.apply(rank), RankSnapshot.ANY);
            } else {
                report.addCalls(rank, statement);
            }
        }
        statements.forEach(report::addUnmatched);

        List<String> lines = new ArrayList<>(List.of("Hang report for a job of " + size + ":"));
        List<String> states = new ArrayList<>();
        report.byState.forEach((state, group) -> states.add("  " + describe(state, group)));
        addSome(states, MAX_STATES, lines);
        HangAnalyzer suspicions = new HangAnalyzer(statements, missingVotes);
        for (List<String> sentences :
                List.of(suspicions.missingRanks(), suspicions.nearMisses(), suspicions.cycles())) {
            addSome(sentences, MAX_SUSPICIONS, lines);
        }
        return String.join("\n", lines);
    }

    private void addCalls(int rank, RankSnapshot statement) {
        statement.remarks().forEach(remark -> add(rank, remark, RankSnapshot.ANY));
        for (Wait wait : statement.waits()) {
            String call = wait.kind() == Kind.COLLECTIVE
                    ? wait.call() + ", collective number " + (wait.number() + 1)
                    : wait.call().replaceFirst("\\brank " + wait.peer() + "\\b", PEER);
            add(rank, "waiting in " + call + " on " + wait.communicator() + ", " + wait.line(), wait.peer())
                    .millis
                    .accept(wait.millis());
        }
    }

    private void addUnmatched(int rank, RankSnapshot statement) {
        for (Unmatched held : statement.held()) {
            add(rank, "holding " + describe(held, "unreceived message"), held.source());
        }
        for (Unmatched posted : statement.posted()) {
            add(rank, "with " + describe(posted, "other pending receive"), posted.source());
        }
    }

    private Group add(int rank, String state, int peer) {
        Group group = byState.get(state);
        // A rank that is in one state towards several peers gets a line for each of the others.
        if (group != null && peer != RankSnapshot.ANY && group.peers.getOrDefault(rank, peer) != peer) {
            return add(rank, state.replace(PEER, "rank " + peer), RankSnapshot.ANY);
        }
        group = byState.computeIfAbsent(state, _ -> new Group());
        group.ranks.set(rank);
        if (peer != RankSnapshot.ANY) {
            group.peers.put(rank, peer);
        }
        return group;
    }

    private static String describe(Unmatched entry, String noun) {
        return entry.count() + " " + noun + (entry.count() == 1 ? "" : "s") + " from "
                + (entry.source() == RankSnapshot.ANY ? "any rank" : PEER)
                + (entry.tag() == RankSnapshot.ANY ? " with any tag" : " with tag " + entry.tag()) + " on "
                + entry.communicator();
    }

    private static String describe(String state, Group group) {
        List<Integer> distinct = group.peers.values().stream().distinct().toList();
        String text = RankNames.of(group.ranks) + ": "
                + (distinct.size() == 1 ? state.replace(PEER, "rank " + distinct.getFirst()) : state);
        if (group.millis.getCount() > 0) {
            String least = seconds(group.millis.getMin());
            String most = seconds(group.millis.getMax());
            text += ", for " + (least.equals(most) ? most : least + " to " + most) + " s";
        }
        return distinct.size() > 1 ? text + "; the peers are " + describe(group.peers) : text;
    }

    private static String describe(SortedMap<Integer, Integer> peers) {
        return String.join(
                        ", ",
                        peers.entrySet().stream()
                                .limit(MAX_PEERS_NAMED)
                                .map(pair -> pair.getValue() + " for rank " + pair.getKey())
                                .toList())
                + (peers.size() > MAX_PEERS_NAMED ? " and so on" : "");
    }

    private static String seconds(long millis) {
        return String.format(Locale.ROOT, "%.1f", millis / 1e3);
    }

    private static void addSome(List<String> lines, int most, List<String> report) {
        report.addAll(lines.subList(0, Math.min(lines.size(), most)));
        if (lines.size() > most) {
            report.add("  (and " + (lines.size() - most) + " more like these)");
        }
    }
}
