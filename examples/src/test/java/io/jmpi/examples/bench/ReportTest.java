package io.jmpi.examples.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** The columns for 8 ranks that take a millisecond for a size of 4 million bytes. */
class ReportTest {
    private static final Timing MILLISECOND = new Timing(1, 1e6, 1e6, 1e6, List.of(), true, null);

    @ParameterizedTest
    @CsvSource({
        "allreduce, 4.0000, 7.0000",
        "reduce-scatter, 32.0000, 28.0000",
        "allgather, 32.0000, 28.0000",
        "alltoall, 32.0000, 28.0000",
        "broadcast, 4.0000, 4.0000",
        "reduce, 4.0000, 4.0000"
    })
    void aCollectiveOnDevicesHasTheBandwidthsOfNcclTests(String benchmark, String algorithm, String bus) {
        Report report = report(benchmark, "device");

        assertThat(report.header(Duration.ZERO).getFirst()).endsWith(",latency_us,algbw_gb_per_s,busbw_gb_per_s");
        assertThat(report.row(4_000_000, MILLISECOND)).endsWith(",1000.0000," + algorithm + "," + bus);
    }

    @ParameterizedTest
    @CsvSource({"allreduce, native", "allreduce, pinned", "latency, device"})
    void otherTablesEndWithTheLatency(String benchmark, String memory) {
        assertThat(report(benchmark, memory).row(4_000_000, MILLISECOND)).endsWith(",4000000,1000.0000");
    }

    private static Report report(String benchmark, String memory) {
        Options options = new Options();
        new CommandLine(options)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .parseArgs(benchmark, "--memory", memory, "--csv");
        return new Report(options, 8, "sm");
    }
}
