package io.jmpi.it.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The comparison's arithmetic, on made-up times. */
class CompareTest {
    private static final Contender STEADY = rival(Lineup.OPEN_MPI, "steady");
    private static final Contender LUCKY = rival(Lineup.OPEN_MPI, "lucky once");
    private static final Contender SLOW = rival(Lineup.MPICH, "slow");

    @Test
    void timesAreDividedWithinARoundByTheRivalWithTheBestMedian() {
        Standings standings = new Standings(List.of(SLOW, LUCKY, STEADY));
        double[][] rounds = {{1, 2, 0.1, 30}, {8, 4, 9, 40}, {4, 16, 20, 50}};
        for (double[] round : rounds) {
            standings.addOurs(round[0]);
            standings.add(STEADY, round[1]);
            standings.add(LUCKY, round[2]);
            standings.add(SLOW, round[3]);
        }
        standings.keepEachLibrarysBest();

        assertThat(standings.ranking()).containsExactly(STEADY, SLOW);
        assertThat(Compare.row(Case.ALL.getFirst(), standings))
                .isEqualTo("| sm-latency-8 | 4.0 | 4.0 | 40.0 | 0.50 | 0.25 to 2.00 | Open MPI (steady) |");
        assertThat(Standings.median(List.of(9.0, 1.0, 2.0, 4.0))).isEqualTo(3.0);
    }

    @Test
    void latenciesAndRatesBothBecomeMicroseconds() throws IOException {
        assertThat(Contender.microseconds("noise\nbenchmark,size,latency_us\nlatency,8,0.25\n"))
                .isEqualTo(0.25);
        assertThat(Contender.microseconds("benchmark,mb_per_s,messages_per_s\nmessage-rate,32,4000000\n"))
                .isEqualTo(0.25);
        assertThatIOException()
                .isThrownBy(() -> Contender.microseconds("noise"))
                .withMessageContaining("noise");
    }

    @Test
    void aFailedRunIsAnErrorWithItsOutput() {
        Contender broken =
                new Contender("MPICH", "broken", List.of("sh", "-c", "echo $WHY; exit 3"), Map.of("WHY", "no shm"));
        assertThatIOException().isThrownBy(broken::run).withMessageContainingAll("MPICH (broken) failed", "no shm");
    }

    @Test
    void casesAreSelectedByNameOrPrefix() {
        Compare.Plan plan = Compare.Plan.parse(List.of("sm-latency-8", "--rounds", "5", "ofi-*"));
        assertThat(plan.rounds()).isEqualTo(5);
        assertThat(plan.cases())
                .extracting(Case::name)
                .containsExactly("sm-latency-8", "ofi-tcp-latency-8", "ofi-tcp-latency-1m");
        assertThat(Compare.Plan.parse(List.of()).cases()).isEqualTo(Case.ALL);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Compare.Plan.parse(List.of("sm")))
                .withMessageContaining("'sm'");
        assertThatIllegalArgumentException().isThrownBy(() -> Compare.Plan.parse(List.of("--rounds", "0")));
    }

    @Test
    void cpuListsAreExpanded() {
        assertThat(Machine.cpuList("0-2,8\n")).containsExactly(0, 1, 2, 8);
    }

    private static Contender rival(String library, String setting) {
        return new Contender(library, setting, List.of(), Map.of());
    }
}
