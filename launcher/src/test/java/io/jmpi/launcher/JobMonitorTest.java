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

    private final JobMonitor monitor = new JobMonitor(3, Duration.ofMillis(50), rank -> "rank " + rank, _ -> {});

    private JobResult result() throws InterruptedException {
        return monitor.await(null);
    }

    @Test
    void ranksThatNeverJoinMaySucceed() throws InterruptedException {
        monitor.exited(0, 0, null);
        monitor.exited(1, 0, null);
        assertThat(monitor.hasDecided()).isFalse();
        monitor.exited(2, 0, null);

        assertThat(result()).isEqualTo(JobResult.SUCCESS);
    }

    @Test
    void anEarlyExitIsBlamedOnceAnotherRankJoins() throws InterruptedException {
        monitor.exited(2, 0, null);
        monitor.joined(0);

        assertThat(result().message()).startsWith("rank 2 exited without calling Mpi.init()");
    }

    @Test
    void anExitExplainsALostConnectionAndOutranksItsEcho() throws InterruptedException {
        monitor.joined(0);
        monitor.joined(1);
        monitor.exited(0, 1, ECHO);
        monitor.disconnected(1);
        monitor.exited(1, 137, null);

        assertThat(result().exitCode()).isEqualTo(137);
        assertThat(result().message()).contains("rank 1", "KILL");
    }

    @Test
    void aSilentRankOutranksTheEchoThatCameFirst() throws InterruptedException {
        monitor.exited(0, 1, ECHO);
        monitor.failed(2, "silence");
        monitor.failed(1, "silence too");

        assertThat(result()).isEqualTo(JobResult.failure("rank 2 failed: silence"));
    }

    @Test
    void anEchoStandsIfNothingExplainsIt() throws InterruptedException {
        monitor.joined(0);
        monitor.exited(0, 1, ECHO);

        assertThat(result().trace()).isEqualTo(ECHO.trace());
    }

    @Test
    void aReportedFailureStandsEvenIfAllExitWithZero() throws InterruptedException {
        for (int rank = 0; rank < 3; rank++) {
            monitor.joined(rank);
            monitor.failed(rank, "no transport");
            monitor.exited(rank, 0, null);
        }

        assertThat(result()).isEqualTo(JobResult.failure("rank 0 failed: no transport"));
    }

    @ParameterizedTest
    @CsvSource({"7, 7", "-1, 255", "0, 1", "256, 1"})
    void anAbortKeepsItsCodeButNeverSucceeds(int code, int exitCode) throws InterruptedException {
        monitor.aborted(1, code, "");
        monitor.exited(0, 143, null);

        assertThat(result()).isEqualTo(new JobResult(exitCode, "rank 1 aborted the job with code " + code, ""));
    }
}
