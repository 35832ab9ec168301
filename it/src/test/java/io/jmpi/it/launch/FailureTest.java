package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One rank goes wrong while the others wait for it. */
class FailureTest {
    private static Result run(String how) {
        return Jmpirun.of("-n", "3").program(Ranks.class, how).run();
    }

    @ParameterizedTest
    @ValueSource(strings = {"throw-before-init", "throw-beside-pool"})
    void theGuiltyTraceComesFirstAndAlone(String how) {
        assertThat(run(how).assertExitCode(1).stderr())
                .startsWith("Exception in thread \"main\" java.lang.IllegalStateException: planted\n\tat ")
                .doesNotContain("PeerFailedException")
                .endsWith("\njmpirun: rank 1 threw java.lang.IllegalStateException: planted\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            die        | 137 | rank 1 exited with code 137, as if killed by signal KILL
            abort      | 42  | rank 1 aborted the job with code 42: planted
            exit-0     | 1   | rank 1 exited without closing Mpi
            exit-3     | 3   | rank 1 exited with code 3
            never-join | 1   | rank 1 exited without calling Mpi.init()
            """)
    void oneLineNamesTheRankAndTheCause(String how, int exitCode, String message) {
        assertThat(run(how).assertExitCode(exitCode).stderr()).hasLineCount(1).startsWith("jmpirun: " + message);
    }

    @Test
    void waitingForARankThatHasClosedEndsTheJobWithOneTrace() {
        assertThat(run("stay-after-close").assertExitCode(1).stderr())
                .containsOnlyOnce("Exception in thread")
                .containsPattern("jmpirun: rank [02] threw io.jmpi.PeerFailedException");
    }

    @Test
    void aSecondInitIsExplained() {
        Result result = Jmpirun.of("-n", "1").program(Ranks.class, "init-twice").run();

        assertThat(result.assertExitCode(1).stderr()).contains("can call Mpi.init() only once");
    }
}
