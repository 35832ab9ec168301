package io.jmpi.runtime.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.runtime.diagnosis.RankSnapshot.Kind;
import io.jmpi.runtime.diagnosis.RankSnapshot.Unmatched;
import io.jmpi.runtime.diagnosis.RankSnapshot.Wait;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

/** Reports of jobs that are too large, or too odd, to start. */
class HangReportTest {
    @Test
    void aRingOfThousandsFitsAFewLines() {
        String report = report(5000, rank -> receives((rank + 1) % 5000, 0));

        assertThat(report).hasLineCount(3).contains("ranks 0-4999: waiting", "11 -> 4988 more -> 0.");
    }

    @Test
    void aChainIsNoCycleAndATailIsNoPartOfOne() {
        assertThat(report(4, rank -> rank == 3 ? null : receives(rank + 1, 0)))
                .doesNotContain("cycle")
                .contains("rank 3: silent");
        assertThat(report(4, rank -> receives(rank == 3 ? 2 : rank + 1, 0))).endsWith("next: 2 -> 3 -> 2.");
        assertThat(report(1, _ -> receives(0, 0))).endsWith("next: 0 -> 0.");
    }

    @Test
    void statesThatAllDifferAreCutShort() {
        assertThat(report(1000, rank -> receives(RankSnapshot.ANY, rank)))
                .hasLineCount(42)
                .endsWith("(and 960 more like these)");
    }

    @Test
    void theLongestSnapshotSurvivesTheTripWithinItsBound() {
        String text = "\u20ac".repeat(300);
        String name = "communicator 1048575.4611686018427387903 of size 1048576";
        Map<String, Long> begun = new HashMap<>();
        while (begun.size() < RankSnapshot.MAX_COMMUNICATORS) {
            begun.put(name + begun.size(), 1L);
        }
        List<Unmatched> unmatched = Collections.nCopies(RankSnapshot.MAX_ENTRIES, new Unmatched(name, 1, 2, 3));
        RankSnapshot snapshot = new RankSnapshot(
                Collections.nCopies(RankSnapshot.MAX_ENTRIES, new Wait(Kind.OTHER, text, name, 1, 2, 3, 4, text)),
                List.of(text, text, text),
                unmatched,
                unmatched,
                Collections.nCopies(RankSnapshot.MAX_DEPENDENCIES, new RankSnapshot.Dependency(0, 1, true)),
                begun,
                List.of(new ThreadStack("main", "at Main.main(Main.java:1)")));
        FieldWriter bytes = new FieldWriter();

        SnapshotCodec.write(snapshot, bytes);

        assertThat(bytes.toByteArray().length).isLessThan(47 << 10);
        assertThat(SnapshotCodec.read(new FieldReader(bytes.toByteArray()), 2)).isEqualTo(snapshot);
    }

    @Test
    void equalStacksShareAnEntryAndThousandsOfOthersStillFitAMessage() {
        IntFunction<RankSnapshot> stacked = line -> new RankSnapshot(
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                Map.of(),
                List.of(new ThreadStack(
                        "main", "at A.a(A.java:1)\n".repeat(line + 1).strip())));

        assertThat(report(3, rank -> stacked.apply(rank % 2)).lines())
                .containsSequence(
                        "Stack of ranks 0, 2, thread \"main\":",
                        "    at A.a(A.java:1)",
                        "Stack of rank 1, thread \"main\":");
        assertThat(report(900, stacked)).hasSizeLessThan((1 << 20) / 3).endsWith("more like these)");
    }

    @Test
    void aDeepStackKeepsBothEnds() {
        StackTraceElement[] stack = new StackTraceElement[5000];
        Arrays.setAll(stack, line -> new StackTraceElement("Deep", "call", "Deep.java", line));

        assertThat(ThreadStack.format(stack))
                .hasSizeLessThanOrEqualTo(ThreadStack.MAX_TOTAL_CHARS / 2)
                .startsWith("at Deep.call(Deep.java:0)\n")
                .contains(")\n(frames are left out here)\nat ")
                .endsWith("(Deep.java:4999)");
    }

    private static RankSnapshot receives(int source, int tag) {
        Wait wait = new Wait(
                Kind.RECEIVE,
                "recv from rank " + source + " with tag " + tag,
                "the world",
                source,
                tag,
                0,
                1000,
                "at Main");
        return new RankSnapshot(List.of(wait), List.of(), List.of(), List.of(), List.of(), Map.of(), List.of());
    }

    private static String report(int size, IntFunction<RankSnapshot> byRank) {
        SortedMap<Integer, RankSnapshot> snapshots = new TreeMap<>();
        for (int rank = 0; rank < size; rank++) {
            snapshots.computeIfAbsent(rank, byRank::apply);
        }
        return HangReport.of(size, snapshots, _ -> "silent", Map.of());
    }

    @Test
    void aPendingReceiveThatNobodyWaitsForCanMissAMessageToo() {
        List<Unmatched> posted = List.of(new Unmatched("the world", 1, 17, 1));
        IntFunction<RankSnapshot> holdingFrom = source -> new RankSnapshot(
                List.of(),
                List.of(),
                List.of(new Unmatched("the world", source, source == 1 ? 71 : 17, 1)),
                posted,
                List.of(),
                Map.of(),
                List.of());

        assertThat(report(3, holdingFrom))
                .contains(
                        "Wrong tag? Rank 1 waits for tag 17 with a pending receive, but rank 1 has sent it tag 71.",
                        "Wrong source? Rank 2 waits for rank 1");
    }
}
