package io.jmpi.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import mpi.MPI;
import org.junit.jupiter.api.Test;

class FinalizeTest {
    @Test
    void pendingSendsAreDeliveredAndNothingOfThePackagesOwnIsReported() {
        Jmpirun.Result result = job(2, "tidy").run().assertSuccess();
        assertThat(result.lines()).containsExactly("received all");
        assertThat(result.stderr()).isEmpty();
    }

    @Test
    void aSpawnedProcessMayFinalizeBeforeItsMessagesAreReceived() {
        Jmpirun.Result result = job(1, "parent").run().assertSuccess();
        assertThat(result.lines()).containsExactly("received all");
        assertThat(result.stderr()).isEmpty();
    }

    @Test
    void forgottenRequestsAndMessagesAreReported() {
        Jmpirun.Result result = job(2, "careless").run().assertSuccess();
        assertThat(result.stderr()).contains("never awaited", "never received");
    }

    @Test
    void aSkippedNeighborCollectiveEndsTheJob() {
        Jmpirun.Result result = job(2, "neighbor").run().assertExitCode(MPI.ERR_NOT_SAME);
        assertThat(result.stderr()).contains("disagree", "neighbour collectives");
    }

    @Test
    void aDisagreementThatNoCallHasReportedEndsTheJob() {
        Jmpirun.Result result = job(2, "roots").run();
        assertThat(result.exitCode()).as("%s", result).isNotZero();
        assertThat(result.stderr()).contains("broadcast");
    }

    @Test
    void copiesOfShortSendsStayWithinASmallHeap() {
        Jmpirun.Result result =
                job(2, "flood").env("JAVA_TOOL_OPTIONS", "-Xmx64m").run().assertSuccess();
        assertThat(result.lines()).containsExactly("received all");
    }

    private static Jmpirun job(int ranks, String ending) {
        return Jmpirun.of("-n", Integer.toString(ranks), "--transport", "sm").program(Endings.class, ending);
    }
}
