package io.jmpi.it.scheduler;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import org.junit.jupiter.api.Test;

/** Jobs under PyTorch's launcher, whose own store is on MASTER_PORT. */
@Full
class TorchrunTest extends OneHostContract {
    @Override
    Jmpirun launcher() {
        return torchrun("--master-addr=127.0.0.1", "--master-port=29500");
    }

    @Override
    boolean passesAbortCodeOn() {
        return false;
    }

    /** The store outlives the first attempt, and so holds a port that is dead while the second waits for rank 0. */
    @Test
    void aRestartedJobForms() {
        String script = """
                if [ $TORCHELASTIC_RESTART_COUNT = 0 ]; then "$@" >/dev/null; exit 1; fi
                if [ $RANK = 0 ]; then sleep 3; fi
                exec "$@"
                """;

        assertOneJobOfFour(quiet(torchrun("--standalone", "--max-restarts=1")
                .args("sh", "-c", script, "sh")
                .args(Task.command("sum", -1))
                .run()));
    }

    private static Jmpirun.Result quiet(Jmpirun.Result result) {
        return new Jmpirun.Result(result.assertSuccess().exitCode(), result.stdout(), "");
    }

    private Jmpirun torchrun(String... options) {
        return command(installed("pytorch", "torchrun"), options)
                .args("--nproc-per-node=4", "--shutdown-timeout=2", "--no-python")
                .env("OMP_NUM_THREADS", "1")
                .env("JMPI_SECRET", VariablesTest.JOB.get("JMPI_SECRET"));
    }
}
