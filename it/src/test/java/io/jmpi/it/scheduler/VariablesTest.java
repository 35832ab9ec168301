package io.jmpi.it.scheduler;

import static io.jmpi.it.scheduler.SchedulerContract.assertOneJobOfFour;
import static io.jmpi.it.scheduler.SchedulerContract.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import io.jmpi.it.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plain processes with torchrun's variables, as under Kubernetes. No launcher ends them, so they end themselves. */
class VariablesTest {
    static final Map<String, String> JOB = Map.of(
            "WORLD_SIZE", "4",
            "MASTER_ADDR", "localhost",
            "MASTER_PORT", "29500",
            "JMPI_SECRET", UUID.randomUUID().toString());

    private Sandbox sandbox;

    @BeforeEach
    void openSandbox(@TempDir Path folder) throws IOException {
        sandbox = new Sandbox(folder, "");
    }

    @AfterEach
    void closeSandbox() throws IOException {
        sandbox.close();
    }

    @Test
    void workersMayStartBeforeRankZeroAndOutlastIt() throws InterruptedException {
        List<Running> workers = IntStream.range(1, 4)
                .mapToObj(rank -> process(rank, "sum", 0).start())
                .toList();
        Thread.sleep(1000);
        Result first = process(0, "sum", 0).run().assertSuccess();

        String others = workers.stream()
                .map(worker -> worker.await().assertSuccess().stdout())
                .collect(Collectors.joining());
        assertOneJobOfFour(new Result(0, first.stdout() + others, first.stderr()));
    }

    @Test
    void aKilledRankIsNamedByAllOthers() {
        List<Result> results = runAll("KILL", 2);

        for (int rank : new int[] {0, 1, 3}) {
            assertThat(results.get(rank).assertExitCode(1).stderr()).contains("rank 2 failed: its process ended");
        }
    }

    @Test
    void aShutdownHookMayCloseTheMpi() {
        assertThat(runAll("hook", -1))
                .allSatisfy(
                        result -> assertThat(result.assertSuccess().stdout()).contains("has 6"));
    }

    @Test
    void anExceptionOnTheThreadThatClosesFailsThatRank() {
        assertThat(failureOf(runAll("throw-at-close", 2).get(2))).contains("jmpi: rank 2 failed: it threw");
    }

    @Test
    void anExceptionThatClosesRankZeroEndsAllRanks() {
        assertThat(runAll("throw", 0))
                .allSatisfy(result -> assertThat(result.assertExitCode(1).stderr())
                        .contains("rank 0 failed: it threw java.lang.IllegalStateException: out of luck"));
    }

    @Test
    @Full
    void anAbortEndsAllRanks() {
        List<Result> results = runAll("abort", 2);

        results.get(0).assertExitCode(7);
        results.get(2).assertExitCode(7);
        assertThat(results)
                .allSatisfy(result -> assertThat(failureOf(result)).contains("rank 2 aborted the job with code 7"));
    }

    @Test
    @Full
    void rankZeroExitingWithoutClosingEndsTheOthers() {
        assertThat(runAll("exit", 0).subList(1, 4))
                .allSatisfy(result -> assertThat(failureOf(result)).contains("rank 0 exited without closing Mpi"));
    }

    @Test
    @Full
    void anotherSecretIsRefusedAndTheAbsentRankIsNamed() {
        String other = UUID.randomUUID().toString();
        try (Running first = process(0, "sum", -1)
                .env("WORLD_SIZE", "2")
                .env("JMPI_JOIN_SECONDS", "10")
                .start()) {
            Result stranger = process(1, "sum", -1)
                    .env("WORLD_SIZE", "2")
                    .env("JMPI_SECRET", other)
                    .run();

            assertThat(failureOf(stranger))
                    .contains("give every rank the same JMPI_SECRET")
                    .doesNotContain(other);
            assertThat(failureOf(first.await())).contains("rank 1 of a job of 2 did not join");
        }
    }

    @Test
    @Full
    void aWorkerGivesUpOnARankZeroThatNeverStarts() {
        Result result = process(1, "sum", -1).env("JMPI_JOIN_SECONDS", "1").run();

        assertThat(failureOf(result))
                .contains("MpiTimeoutException", "rank 0 cannot be reached through localhost port 29500");
    }

    private List<Result> runAll(String scenario, int chosen) {
        List<Running> ranks = IntStream.range(0, 4)
                .mapToObj(rank -> process(rank, scenario, chosen).start())
                .toList();
        return ranks.stream().map(Running::await).toList();
    }

    private Jmpirun process(int rank, String scenario, int chosen) {
        return sandbox.enter(Jmpirun.command("env", "RANK=" + rank))
                .args(Task.command(scenario, chosen))
                .env(JOB);
    }
}
