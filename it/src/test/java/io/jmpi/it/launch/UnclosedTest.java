package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A rank's {@code main} ends while its Mpi is open, and other threads keep its JVM alive. */
class UnclosedTest {
    @ParameterizedTest
    @ValueSource(strings = {"idle-pool", "busy-pool", "sleeping-daemon", "opened-in-pool"})
    void aRankThatNobodyWillCloseEndsTheJob(String how) {
        Result result = Jmpirun.of("-n", "2").program(Unclosed.class, how).run();

        assertThat(result.assertExitCode(1).stderr())
                .hasLineCount(1)
                .startsWith("jmpirun: rank 1 failed: its main thread has ended without closing Mpi");
    }

    @Test
    void anotherThreadMayTakeTheMpiOver() {
        Result result =
                Jmpirun.of("-n", "3").program(Unclosed.class, "hand-over").run();

        assertThat(result.assertSuccess().lines()).containsExactly("done", "done", "done");
        assertThat(result.stderr()).isEmpty();
    }
}
