package io.jmpi.runtime.diagnosis;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.runtime.diagnosis.RankSnapshot.Kind;
import io.jmpi.runtime.diagnosis.RankSnapshot.Unmatched;
import io.jmpi.runtime.diagnosis.RankSnapshot.Wait;
import io.jmpi.sys.NonBlocking;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/** Explains a job from its ranks' snapshots. Ranks in the same state share a line, which keeps the report short. */
public final class HangReport {
    /** The number of a report that nobody has asked for, because it explains a deadlock. */
    public static final int DEADLOCK_NUMBER = 0;

    /** How long ranks have to send their snapshots. */
    public static final int SNAPSHOT_SECONDS = 2;

    private static final int COORDINATOR_SECONDS = 20;
    private static final int MAX_STATES = 40;
    private static final int MAX_CONCLUSIONS = 5;
    private static final int MAX_PEERS_NAMED = 8;

    /** Even at three bytes for each, the report then fits in a message. */
    private static final int MAX_STACK_CHARS = 250_000;

    /** Replaces the peer's number in a state, so that all ranks of a ring share one line. */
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
     * @param silence gives the state of a rank that has sent no snapshot
     * @param missingVotes for each rank that has voted in an open round, the ranks that have not
     */
    public static String of(
            int size,
            SortedMap<Integer, RankSnapshot> snapshots,
            IntFunction<String> silence,
            Map<Integer, BitSet> missingVotes) {
        HangReport report = new HangReport();
        for (int rank = 0; rank < size; rank++) {
            RankSnapshot snapshot = snapshots.get(rank);
            if (snapshot == null) {
                report.add(rank, silence.apply(rank), RankSnapshot.ANY);
            } else {
                report.addCalls(rank, snapshot);
            }
        }
        snapshots.forEach(report::addUnmatched);

        List<String> lines = new ArrayList<>(List.of("Hang report for a job of " + size + ":"));
        List<String> states = new ArrayList<>();
        report.byState.forEach((state, group) -> states.add("  " + describe(state, group)));
        addSome(states, MAX_STATES, lines);
        HangAnalyzer analyzer = new HangAnalyzer(snapshots, missingVotes);
        List<String> cycles = analyzer.cycles();
        for (List<String> sentences : List.of(analyzer.missingRanks(), analyzer.nearMisses(), cycles)) {
            addSome(sentences, MAX_CONCLUSIONS, lines);
        }
        if (!cycles.isEmpty() && snapshots.values().stream().anyMatch(HangReport::waitsInSend)) {
            lines.add("A send may wait for its receive. Where ranks send to each other first, use sendRecv or isend.");
        }
        addStacks(snapshots, lines);
        return String.join("\n", lines);
    }

    private static boolean waitsInSend(RankSnapshot snapshot) {
        return snapshot.waits().stream().anyMatch(wait -> wait.call().startsWith("send to "));
    }

    /** Threads with the same frames share an entry, under the name of the first. */
    private static void addStacks(SortedMap<Integer, RankSnapshot> snapshots, List<String> lines) {
        Map<String, BitSet> ranksByFrames = new LinkedHashMap<>();
        Map<String, String> threadByFrames = new HashMap<>();
        snapshots.forEach((rank, snapshot) -> snapshot.stacks().forEach(stack -> {
            ranksByFrames.computeIfAbsent(stack.frames(), _ -> new BitSet()).set(rank);
            threadByFrames.putIfAbsent(stack.frames(), stack.thread());
        }));
        List<String> entries = new ArrayList<>();
        ranksByFrames.forEach((frames, ranks) -> {
            String thread = threadByFrames.getOrDefault(frames, "");
            entries.add("Stack of " + RankNames.of(ranks) + (thread.isEmpty() ? "" : ", thread \"" + thread + "\"")
                    + ":\n" + frames.indent(4).stripTrailing());
        });
        int fitting = 0;
        for (long chars = 0; fitting < entries.size(); fitting++) {
            chars += entries.get(fitting).length();
            if (chars > MAX_STACK_CHARS) {
                break;
            }
        }
        addSome(entries, fitting, lines);
    }

    /** Waits for a report that has been asked for, on any thread but the coordinator's. */
    public static String await(CompletableFuture<String> report) {
        return await(report, COORDINATOR_SECONDS);
    }

    /** For a caller that is about to end the job, and can do without the report. It is empty if it does not come. */
    public static String awaitBriefly(CompletableFuture<String> report) {
        try {
            return await(report, SNAPSHOT_SECONDS + 1);
        } catch (MpiException missing) {
            return "";
        }
    }

    private static String await(CompletableFuture<String> report, int seconds) {
        assert NonBlocking.mayBlock("waiting for a hang report");
        try {
            return report.get(seconds, TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            throw new MpiTimeoutException("the job's coordinator gave no hang report within " + seconds
                    + " s; it is frozen, or the job is over");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new MpiException("the wait for a hang report was interrupted", e);
        } catch (ExecutionException e) {
            throw new MpiException("the hang report failed: " + e.getCause(), e);
        }
    }

    private void addCalls(int rank, RankSnapshot snapshot) {
        snapshot.remarks().forEach(remark -> add(rank, remark, RankSnapshot.ANY));
        for (Wait wait : snapshot.waits()) {
            String call = wait.kind() == Kind.COLLECTIVE
                    ? wait.call() + ", collective number " + (wait.number() + 1)
                    : wait.call().replaceFirst("\\brank " + wait.peer() + "\\b", PEER);
            add(rank, "waiting in " + call + " on " + wait.communicator() + ", " + wait.line(), wait.peer())
                    .millis
                    .accept(wait.millis());
        }
    }

    private void addUnmatched(int rank, RankSnapshot snapshot) {
        for (Unmatched unexpected : snapshot.unexpected()) {
            add(rank, "holding " + describe(unexpected, "unreceived message"), unexpected.source());
        }
        for (Unmatched posted : snapshot.posted()) {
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
        return peers.entrySet().stream()
                .limit(MAX_PEERS_NAMED)
                .map(pair -> pair.getValue() + " for rank " + pair.getKey())
                .collect(Collectors.joining(", ", "", peers.size() > MAX_PEERS_NAMED ? " and so on" : ""));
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
