package io.jmpi.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.examples.bench.Bench;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The benchmarks as real processes. No figure is asserted, only that it is one. */
class BenchTest {
    private static final String QUICK = " -c -i 4 --jit-warmup 0";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    latency      | 2 | heap     | latency_us
                    bandwidth    | 2 | direct   | mb_per_s
                    bibandwidth  | 2 | allocate | mb_per_s
                    message-rate | 4 | native   | mb_per_s,messages_per_s
                    put-latency  | 2 | native   | latency_us
                    get-latency  | 2 | allocate | latency_us
                    allreduce    | 3 | heap     | latency_us
                    alltoall     | 3 | allocate | latency_us
                    """)
    void everyBenchmarkValidatesAndPrintsCsv(String name, int ranks, String memory, String figures) {
        List<String> csv = bench(ranks, name + " --csv -m 4:256K --memory " + memory + QUICK)
                .assertSuccess()
                .lines();

        assertThat(csv).hasSize(1 + 17).startsWith("benchmark,transport,memory,ranks,size," + figures + ",validation");
        for (int row = 1; row < csv.size(); row++) {
            String cells = figures.replaceAll("[a-z_]+", "[0-9]+[.][0-9]{4}");
            assertThat(csv.get(row)).matches("%s,sm,%s,%d,%d,%s,Pass".formatted(name, memory, ranks, 2 << row, cells));
        }
    }

    @Test
    void theTableHasOsusLayoutAfterAWarmUp() {
        List<String> table = bench(2, "osu_latency -m 0:2 -i 50 -f -z --jit-warmup 1")
                .assertSuccess()
                .lines();

        assertThat(table).hasSize(7).startsWith("# jmpi Latency Test", "# Transport: sm, ranks: 2, memory: native");
        assertThat(table.get(2)).matches("# JIT warm-up: [0-9]+[.][0-9] s");
        assertThat(table.get(3).split("  +"))
                .containsExactly(
                        "# Size",
                        "Avg Latency(us)",
                        "Min Latency(us)",
                        "Max Latency(us)",
                        "Iterations",
                        "P50 Latency(us)",
                        "P90 Latency(us)",
                        "P99 Latency(us)",
                        "P99.9 Latency(us)");
        for (int size = 0; size <= 2; size++) {
            assertThat(table.get(4 + size))
                    .matches(size + "( +[0-9]+[.][0-9]{2}){3} +50( +[0-9]+[.][0-9]{2}){4}")
                    .hasSameSizeAs(table.get(3));
        }
    }

    @Test
    void overlapAndBarrierPrintTheirOwnTables() {
        assertThat(bench(3, "osu_iallreduce --csv --sleep -m 64K:64K" + QUICK)
                        .assertSuccess()
                        .lines())
                .satisfiesExactly(
                        header -> assertThat(header)
                                .endsWith("size,latency_us,pure_us,exposed_us,overlap_percent,validation"),
                        row -> assertThat(row).matches("overlap,sm,native,3,65536(,[0-9]+[.][0-9]{4}){4},Pass"));
        assertThat(bench(2, "barrier --csv -i 9 --jit-warmup 0")
                        .assertSuccess()
                        .lines()
                        .getLast())
                .matches("barrier,sm,native,2,0,[0-9]+[.][0-9]{4}");
    }

    @Test
    void theWrongNumberOfRanksIsRefusedOnce() {
        Result result = bench(3, "latency").assertExitCode(2);
        assertThat(result.stderr()).containsOnlyOnce("latency needs exactly 2 ranks, not 3");
        assertThat(result.stdout()).isEmpty();
    }

    @Test
    void deviceMemoryIsRefusedWithoutAGpu() {
        Result result = Jmpirun.jmpi("bench", "latency", "--memory", "device")
                .env("JMPI_ACCELERATORS", "none")
                .run();
        assertThat(result.assertExitCode(2).stderr()).containsOnlyOnce("needs a GPU");
    }

    @Test
    void aBadOptionIsRefused() {
        assertThat(bench(1, "allreduce -m big").assertExitCode(2).stderr()).contains("'big' is not a size");
    }

    private static Result bench(int ranks, String arguments) {
        return Jmpirun.of("-n", Integer.toString(ranks))
                .program(Bench.class, arguments.split(" "))
                .run();
    }
}
