package io.jmpi.it.scheduler;

import static io.jmpi.it.scheduler.SchedulerContract.assertOneJobOfFour;
import static io.jmpi.it.scheduler.SchedulerContract.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.cluster.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jobs under Debian's Slurm, over two nodes. */
class SrunTest {
    private static final String JMPIRUN = Jmpirun.ROOT.resolve("bin/jmpirun").toString();

    private static Slurm slurm;

    @BeforeAll
    static void startSlurm(@TempDir Path folder) throws Exception {
        slurm = Slurm.start(folder, 2);
    }

    @AfterAll
    static void stopSlurm() throws IOException {
        if (slurm != null) {
            try (Slurm stopping = slurm) {

                assertThat(stopping.logs())
                        .as("logs, which must hold no ticket")
                        .doesNotContainPattern("[0-9a-f]{64}");
            }
        }
    }

    @Test
    void plainSrunIsRefused() {
        Result result =
                slurm.command("srun", "-n4").args(Task.command("sum", -1)).run();

        assertThat(failureOf(result)).contains("srun started 4 tasks", "use srun --mpi=pmi2");
        assertThat(result.stdout()).isEmpty();
    }

    /** No ssh server runs here, so the agents can only have come by srun. */
    @Test
    void jmpirunTakesItsHostsFromAnAllocation() throws InterruptedException {
        Result result = slurm.command("salloc", "--quiet", "-N2", "--ntasks-per-node=2", JMPIRUN)
                .args("--transport", "sm,tcp")
                .program(Workload.class, "routes")
                .run();

        assertThat(result.assertSuccess().lines())
                .containsExactlyInAnyOrder(
                        "0 node1 [self, sm, tcp, tcp]", "1 node1 [sm, self, tcp, tcp]",
                        "2 node2 [tcp, tcp, self, sm]", "3 node2 [tcp, tcp, sm, self]");
        assertThat(result.stderr()).isEmpty();
        slurm.assertNoJvmIsLeft();
    }

    /** Each rank sees all of the job's GPUs on its node, and picks its own by its local rank. */
    @Test
    void gpusForEachTaskReachAllRanksOfANode() {
        assertThat(gpusOfRanks("-n3 --cpus-per-task=2 --gpus-per-task=1"))
                .containsExactlyInAnyOrder("2 GPUs, 2 CPUs each", "2 GPUs, 2 CPUs each", "1 GPUs, 2 CPUs each");
    }

    @Test
    @Full
    void aTotalOfGpusMayBeSpreadUnevenly() {
        assertThat(gpusOfRanks("--ntasks-per-node=1 --gpus=7"))
                .containsExactlyInAnyOrder("4 GPUs, null CPUs each", "3 GPUs, null CPUs each");
    }

    @Test
    @Full
    void tasksMayBeCountedByTheirGpus() {
        assertThat(gpusOfRanks("--gpus-per-node=2 --ntasks-per-gpu=1"))
                .hasSize(4)
                .containsOnly("2 GPUs, null CPUs each");
    }

    private static List<String> gpusOfRanks(String options) {
        return slurm.command("salloc", "--quiet", "-N2")
                .args(options.split(" "))
                .args(JMPIRUN)
                .program(Gpus.class)
                .run()
                .assertSuccess()
                .lines();
    }

    static final class Gpus {
        public static void main(String[] args) {
            System.out.println(System.getenv("CUDA_VISIBLE_DEVICES").split(",", -1).length + " GPUs, "
                    + System.getenv("SLURM_CPUS_PER_TASK") + " CPUs each");
        }
    }

    @Test
    @Full
    void inABatchScriptTheFirstNodeNeedsNoAgent(@TempDir Path folder) throws IOException {
        Path log = folder.resolve("log");
        String line = String.join(" ", JMPIRUN, "-cp \"$CLASSES\"", Workload.class.getName(), "routes");

        slurm.command("sbatch", "--wait", "-N2", "-o", log.toString(), "--wrap", line)
                .env("CLASSES", System.getProperty("java.class.path"))
                .run()
                .assertSuccess();

        assertThat(Files.readAllLines(log))
                .containsExactlyInAnyOrder("0 node1 [self, ofi/tcp]", "1 node2 [ofi/tcp, self]");
    }

    @Test
    @Full
    void torchrunsVariablesJoinTwoNodes() {
        assertOneJobOfFour(slurm.command("srun", "-N2", "-n4", "sh", "-c", "RANK=$SLURM_PROCID exec \"$@\"", "sh")
                .env(VariablesTest.JOB)
                .env("MASTER_ADDR", slurm.nodes().getFirst())
                .args(Task.command("sum", -1))
                .run());
    }

    abstract static class Plugin extends SchedulerContract {
        private final String option;

        Plugin(String name) {
            option = "--mpi=" + name;
        }

        @Override
        Jmpirun launcher() {
            return slurm.command("srun", option, "-N2", "-n4");
        }

        @Override
        @AfterEach
        void nothingIsLeft() throws InterruptedException {
            slurm.assertNoJvmIsLeft();
        }

        /** Slurm kills the step, and reports the highest of its tasks' codes. */
        @Override
        boolean passesAbortCodeOn() {
            return false;
        }

        @Test
        @Full
        void oneNodeWillDo() {
            assertOneJobOfFour(slurm.command("srun", option, "-N1", "-n4")
                    .args(Task.command("sum", -1))
                    .run());
        }

        @Test
        @Full
        void aTaskThatNeverJoinsEndsTheJob() {
            Result result = launcher()
                    .args("sh", "-c", "[ $SLURM_PROCID = 3 ] && exec sleep 1000; exec \"$@\"", "sh")
                    .args(Task.command("sum", -1))
                    .env("JMPI_JOIN_SECONDS", "5")
                    .run();

            assertThat(failureOf(result)).contains("not all of the launcher's tasks have called Mpi.init()");
        }
    }

    @Nested
    class Pmi2 extends Plugin {
        Pmi2() {
            super("pmi2");
        }
    }

    @Nested
    class Pmix extends Plugin {
        Pmix() {
            super("pmix");
        }
    }
}
