package io.jmpi.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.PeerFailedException;
import io.jmpi.launcher.base.Crash;
import io.jmpi.launcher.base.JobResult;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The orders in which a job's events can arrive, which real processes cannot be made to show at will. */
class JobMonitorTest {
    private static final Crash ECHO =
            Crash.of(Thread.currentThread(), new RuntimeException(new PeerFailedException(1, "gone")));

    private final JobMonitor referee = new JobMonitor(3, Duration.ofMillis(50), rank -> "rank " + rank, _ -> {});

    private JobResult verdict() throws InterruptedException {
        return referee.await(null);
    }

    @Test
    void ranksThatNeverJoinMaySucceed() throws InterruptedException {
        referee.exited(0, 0, null);
        referee.exited(1, 0, null);
        assertThat(referee.hasDecided()).isFalse();
        referee.exited(2, 0, null);

        assertThat(verdict()).isEqualTo(JobResult.SUCCESS);
    }

    @Test
    void anEarlyExitIsBlamedOnceAnotherRankJoins() throws InterruptedException {
        referee.exited(2, 0, null);
        referee.joined(0);

        assertThat(verdict().message()).startsWith("rank 2 exited without calling Mpi.init()");
    }

    @Test
    void anExitExplainsALostConnectionAndOutranksItsEcho() throws InterruptedException {
        referee.joined(0);
        referee.joined(1);
        referee.exited(0, 1, ECHO);
        referee.disconnected(1);
        referee.exited(1, 137, null);

        assertThat(verdict().exitCode()).isEqualTo(137);
        assertThat(verdict().message()).contains("rank 1", "KILL");
    }

    @Test
    void aSilentRankOutranksTheEchoThatCameFirst() throws InterruptedException {
        referee.exited(0, 1, ECHO);
        referee.failed(2, "silence");
        referee.failed(1, "silence too");

        assertThat(verdict()).isEqualTo(JobResult.failure("rank 2 failed: silence"));
    }

    @Test
    void anEchoStandsIfNothingExplainsIt() throws InterruptedException {
        referee.joined(0);
        referee.exited(0, 1, ECHO);

        assertThat(verdict().trace()).isEqualTo(ECHO.trace());
    }

    @Test
    void aReportedFailureStandsEvenIfAllExitWithZero() throws InterruptedException {
        for (int rank = 0; rank < 3; rank++) {
            referee.joined(rank);
            referee.failed(rank, "no transport");
            referee.exited(rank, 0, null);
        }

        assertThat(verdict()).isEqualTo(JobResult.failure("rank 0 failed: no transport"));
    }

    @ParameterizedTest
    @CsvSource({"7, 7", "-1, 255", "0, 1", "256, 1"})
    void anAbortKeepsItsCodeButNeverSucceeds(int code, int exitCode) throws InterruptedException {
        referee.aborted(1, code, "");
        referee.exited(0, 143, null);

        assertThat(verdict()).isEqualTo(new JobResult(exitCode, "rank 1 aborted the job with code " + code, ""));
    }
}
