package io.jmpi.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FinallyBlockTest {
    @ParameterizedTest
    @ValueSource(strings = {"allReduce", "file"})
    void anExceptionIsShownAndEndsTheJob(String others, @TempDir Path folder) {
        assertShowsTheBug(job(2, others).directory(folder).run());
    }

    @Full
    @Test
    void anExceptionIsShownWhileAChildWaitsForItsParent() {
        assertShowsTheBug(job(1, "parent").run());
    }

    @Test
    void withoutAnExceptionFinalizeWaitsForALateRank() {
        assertThat(job(2, "late").run().assertSuccess().stderr()).isEmpty();
    }

    private static void assertShowsTheBug(Jmpirun.Result result) {
        assertThat(result.exitCode()).as("%s", result).isNotZero();
        assertThat(result.stderr()).contains("ArithmeticException: " + FinallyBlocks.BUG);
    }

    private static Jmpirun job(int ranks, String others) {
        return Jmpirun.of("-n", Integer.toString(ranks), "--transport", "sm").program(FinallyBlocks.class, others);
    }
}
