package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Terminal;
import org.junit.jupiter.api.Test;

/** What {@code jmpi bench} shows while it warms up. */
class WarmUpProgressTest {
    private static final String[] BENCHMARK = {"bench", "latency", "-m", "1", "-i", "10", "--jit-warmup", "1", "--csv"};

    @Test
    void aTerminalShowsIt() {
        String[] words = new String[BENCHMARK.length + 1];
        words[0] = Jmpirun.ROOT + "/bin/jmpi";
        System.arraycopy(BENCHMARK, 0, words, 1, BENCHMARK.length);

        assertThat(Terminal.command(words).run().assertSuccess().stdout())
                .containsOnlyOnce("Warming up: 0 s of at most 1 s");
    }

    @Test
    void aPipeDoesNot() {
        Jmpirun.Result result = Jmpirun.jmpi(BENCHMARK).run().assertSuccess();

        assertThat(result.lines()).hasSize(2);
        assertThat(result.stderr()).doesNotContain("Warming up", "\r");
    }
}
