package io.jmpi.examples.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

class OptionsTest {
    static Options parse(String arguments) {
        return CommandLine.populateCommand(new Options(), arguments.split(" "));
    }

    @ParameterizedTest
    @CsvSource({
        "latency, LATENCY",
        "osu_latency, LATENCY",
        "bw, BANDWIDTH",
        "osu_bibw, BIBANDWIDTH",
        "mbw_mr, MESSAGE_RATE",
        "message-rate, MESSAGE_RATE",
        "osu_allreduce, ALLREDUCE"
    })
    void osusNamesWork(String name, Benchmark benchmark) {
        assertThat(parse(name).benchmark).isEqualTo(benchmark);
    }

    @ParameterizedTest
    @CsvSource({
        "latency -m 4, 1 2 4",
        "latency -m 0:2, 0 1 2",
        "latency -m 3:13, 3 6 12",
        "latency -m 2M:, 2097152 4194304",
        "bw -m 1k:1K, 1024",
        "bw -m 4G:4G, 4294967296",
        "allreduce -m 0:8, 0 4 8",
        "allreduce -m 512K:, 524288 1048576"
    })
    void sizesDouble(String arguments, String sizes) {
        assertThat(parse(arguments).sizes().stream().map(Object::toString).collect(Collectors.joining(" ")))
                .isEqualTo(sizes);
    }

    @Test
    void largeMessagesGetFewerIterationsUnlessToldOtherwise() {
        assertThat(parse("latency").iterations(8192)).isEqualTo(10_000);
        assertThat(parse("latency").iterations(16384)).isEqualTo(1_000);
        assertThat(parse("latency -i 70").iterations(16384)).isEqualTo(70);
        assertThat(parse("latency -i 70").skipped(8)).isEqualTo(7);
        assertThat(parse("latency -x 0").skipped(8)).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    lateness                       | 2 | Choose from latency, bandwidth
                    latency                        | 3 | exactly 2 ranks, not 3
                    message-rate                   | 3 | even number
                    latency -i 0                   | 2 | --iterations must be at least 1, not 0
                    latency -z -i 20000000         | 2 | --iterations must be at most 10000000
                    latency -x -1                  | 2 | --warmup must be at least 0
                    bw -W 0                        | 2 | --window-size must be at least 1
                    latency -W 8                   | 2 | does not apply
                    latency --jit-warmup -1        | 2 | --jit-warmup must be at least 0
                    latency -m 9:8                 | 2 | MIN is above MAX
                    latency -m 1:2:3               | 2 | '2:3' is not a size
                    latency -m 9999999999G         | 2 | is not a size
                    latency -m 8M:                 | 2 | holds no size
                    allreduce -m 2                 | 2 | holds no size
                    allreduce -m 6:64              | 2 | multiple of 4
                    latency -m 2G --memory heap    | 2 | Use native or allocate
                    cas_latency -m 16              | 2 | only size is 8
                    latency -d tpu                 | 2 | is not cuda
                    latency -d cuda --memory heap  | 2 | does not apply
                    latency --memory disk          | 2 | disk
                    """)
    void badOptionsAreRefusedWithTheReason(String arguments, int ranks, String reason) {
        CommandLine command = Bench.commandLine();
        assertThatExceptionOfType(ParameterException.class)
                .isThrownBy(() -> {
                    command.parseArgs(arguments.split(" "));
                    Bench.check(command, ranks);
                })
                .withMessageContaining(reason);
    }
}
