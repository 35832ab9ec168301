package io.jmpi.it.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What must hold for a job of four ranks, whichever launcher starts it. */
abstract class SchedulerContract {

    /** The launcher's command for four ranks, up to the program. */
    abstract Jmpirun launcher();

    @AfterEach
    abstract void nothingIsLeft() throws Exception;

    /** Whether the launcher exits with the code of an abort. */
    boolean passesAbortCodeOn() {
        return true;
    }

    static void assertOneJobOfFour(Result result) {
        assertThat(result.assertSuccess().lines())
                .containsExactlyInAnyOrder(
                        "rank 0 of 4 has 6", "rank 1 of 4 has 6", "rank 2 of 4 has 6", "rank 3 of 4 has 6");
        assertThat(result.stderr()).doesNotContain("jmpi", "WARNING", "rror");
    }

    static String failureOf(Result result) {
        assertThat(result.exitCode()).as("%s", result).isNotZero();
        return result.stderr();
    }

    Jmpirun job(String scenario, int rank) {
        return launcher().args(Task.command(scenario, rank));
    }

    @Test
    void fourRanksFormOneJob() {
        assertOneJobOfFour(job("sum", -1).run());
    }

    @Test
    void anAbortEndsTheJob() {
        Result result = job("abort", 2).run();

        assertThat(failureOf(result)).contains("jmpi: rank 2 aborted the job with code 7: out of luck");
        if (passesAbortCodeOn()) {
            result.assertExitCode(7);
        }
    }

    /** A launcher may be quicker than rank 0 to notice, and then the words are its own. */
    @Test
    void aKilledRankEndsTheJob() {
        Result result = job("KILL", 2).run();

        assertThat(failureOf(result) + result.stdout()).containsPattern("rank 2|Killed|SIGKILL");
    }

    @Test
    void aRankThatExitsWithoutClosingFailsTheJob() {
        assertThat(failureOf(job("unclosed", 2).run())).contains("jmpi: rank 2 exited without closing Mpi");
    }

    @Test
    @Full
    void theJobFailsEvenIfAllRanksExitWithoutClosing() {
        assertThat(failureOf(job("unclosed", -1).run())).contains("exited without closing Mpi");
    }

    @Test
    @Full
    void aShutdownHookMayCloseTheMpi() {
        assertOneJobOfFour(job("hook", -1).run());
    }

    @Test
    @Full
    void anExceptionOnTheThreadThatClosesFailsTheJob() {
        assertThat(failureOf(job("throw-at-close", 2).run())).contains("jmpi: rank 2 failed: it threw");
    }

    @Test
    @Full
    void aKilledRankZeroEndsTheJob() {
        Result result = job("KILL", 0).run();

        assertThat(failureOf(result) + result.stdout()).containsPattern("rank 0|Killed|SIGKILL");
    }

    @Test
    @Full
    void theOthersGoOnAfterRankZeroHasClosed() {
        assertOneJobOfFour(job("sum", 0).run());
    }

    @Test
    @Full
    void anExceptionThatClosesRankZeroEndsTheJob() {
        assertThat(failureOf(job("throw", 0).run()))
                .contains("Task.misbehave", "jmpi: rank 0 failed: it threw java.lang.IllegalStateException");
    }

    @Test
    @Full
    void aFrozenRankEndsTheJob() {
        assertThat(failureOf(job("STOP", 3).env("JMPI_FAILURE_SECONDS", "5").run()))
                .contains("jmpi: rank 3 failed: it has given no sign of life");
    }

    @Test
    @Full
    void aFrozenRankZeroEndsTheJob() {
        assertThat(failureOf(job("STOP", 0).env("JMPI_FAILURE_SECONDS", "5").run()))
                .contains("which rank 0 hosts", "no sign of life");
    }
}
