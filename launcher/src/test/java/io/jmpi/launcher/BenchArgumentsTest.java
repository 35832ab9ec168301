package io.jmpi.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.examples.bench.Bench;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchArgumentsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            latency -n 2 -m 8:64 --transport sm   | -n 2 --transport sm | ''         | latency -m 8:64
            -n4 --csv -Xmx1g bw --provider=tcp    | -n4 --provider=tcp  | -Xmx1g     | --csv bw
            latency -x 100 -x A=1 -x B -x7 -xC=2  | -x A=1 -x B -xC=2   | ''         | latency -x 100 -x7
            -Djmpi.a=b -ea allreduce --dry-run -c | --dry-run           | -Djmpi.a=b -ea | allreduce -c
            latency --help -x                     | -x                  | ''         | latency --help
            """)
    void sortsArgumentsByOwner(String line, String launcher, String jvm, String benchmark) {
        BenchArguments split = BenchArguments.split(
                List.of(line.split(" ")),
                Commands.parser(new LaunchOptions(2)).getCommandSpec(),
                Bench.commandLine().getCommandSpec());

        assertThat(String.join(" ", split.launchOptions())).isEqualTo(launcher);
        assertThat(String.join(" ", split.jvmOptions())).isEqualTo(jvm);
        assertThat(String.join(" ", split.benchmarkArguments())).isEqualTo(benchmark);
    }
}
