package io.jmpi.it.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The comparison on slowed links. */
@Timeout(300)
class SlowLinksTest {
    private static final SlowLinks LINKS = new SlowLinks(100);

    @Test
    void bothLibrariesRunAcrossNamespacesAndJmpiChecksItsData(@TempDir Path twins) throws Exception {
        Path openMpi = Libfabrics.cache().resolve("openmpi");
        Jmpirun.command(
                        "gcc",
                        Jmpirun.ROOT.resolve("it/src/test/c/bench_twin.c").toString(),
                        "-I" + openMpi.resolve("include"),
                        "-L" + openMpi.resolve("lib"),
                        "-Wl,-rpath," + openMpi.resolve("lib"),
                        "-lmpi",
                        "-o",
                        twins.resolve("openmpi").toString())
                .run()
                .assertSuccess();
        Case course = Case.onLinks("short", Case.Route.FOUR_LINKS, 3, 4 << 20, "allreduce");
        Lineup lineup = new Lineup(Jmpirun.ROOT, Libfabrics.cache(), twins, List.of(0, 0), LINKS);
        Race race = new Race(
                course,
                unbound(lineup.jmpi(course)),
                List.of(unbound(lineup.rivals(course).getFirst())));

        race.heat(1);

        assertThat(race.standings().get(course.smallest()).ratios()).hasSize(1).allMatch(ratio -> ratio > 0);
    }

    @Test
    void theBoundCountsHeadersAndTheBurst() {
        // 96 MiB in frames of 9,014 bytes with 8,948 of payload, a quarter on each link, less 72 KiB, at 12.5 MB/s.
        assertThat(LINKS.boundMicroseconds(named("links-4-allreduce-64m"))).isCloseTo(2_022_217, within(1.0));
    }

    @Test
    void theTableGivesThePartOfTheBoundAndTheGainOverOneLink() {
        Map<Case, Standings> results = new LinkedHashMap<>();
        results.put(named("links-1-bandwidth"), standings(800_000, 1_000_000));
        results.put(named("links-4-bandwidth"), standings(200_000, 500_000));

        assertThat(Tables.links(results, LINKS).lines())
                .contains(
                        "| `links-4-bandwidth` | 166000 | 83.0% | 33.2% |",
                        "Four links give jmpi 4.00 times the bandwidth of one, and Open MPI 2.00 times.");
    }

    private static Standings standings(double ours, double theirs) {
        Contender rival = new Contender(Lineup.OPEN_MPI, "", List.of(), Map.of());
        Standings standings = new Standings(List.of(rival));
        standings.addOurs(ours);
        standings.add(rival, theirs);
        return standings;
    }

    private static Case named(String name) {
        return Compare.Plan.parse(List.of(name)).cases().getFirst();
    }

    /** Without {@code taskset} and its two arguments. */
    private static Contender unbound(Contender contender) {
        contender.environment().put("JMPI_NO_BUILD", "1");
        List<String> command = contender.command();
        return new Contender(
                contender.library(), contender.setting(), command.subList(3, command.size()), contender.environment());
    }
}
