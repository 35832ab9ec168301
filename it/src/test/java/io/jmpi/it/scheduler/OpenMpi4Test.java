package io.jmpi.it.scheduler;

import static io.jmpi.it.scheduler.OneHostContract.installed;
import static io.jmpi.it.scheduler.SchedulerContract.assertOneJobOfFour;
import static io.jmpi.it.scheduler.SchedulerContract.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jobs under Open MPI 4.1, whose PMIx lies in one of its components, on a host that has no libpmix. */
class OpenMpi4Test {
    private static final String HIDE_LIBPMIX =
            "for file in $(ldconfig -p | sed -n 's/.*libpmix.* => //p'); do mount --bind /dev/null $file; done";

    @TempDir
    Path folder;

    @Test
    void fourRanksFormOneJob() throws IOException {
        assertOneJobOfFour(run("sum", -1));
    }

    @Test
    @Full
    void anAbortEndsTheJob() throws IOException {
        assertThat(failureOf(run("abort", 2))).contains("jmpi: rank 2 aborted the job with code 7");
    }

    private Jmpirun.Result run(String scenario, int rank) throws IOException {
        try (Sandbox sandbox = new Sandbox(folder, HIDE_LIBPMIX)) {
            Jmpirun mpirun = Jmpirun.command(installed("openmpi-4.1", "mpirun"), "--allow-run-as-root")
                    .args("--oversubscribe", "--bind-to", "none", "-n", "4")
                    .args(Task.command(scenario, rank));
            return sandbox.enter(mpirun).run();
        }
    }
}
