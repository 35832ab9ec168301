package io.jmpi.it.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import org.junit.jupiter.api.Test;

/** Jobs under MPICH's launcher. */
class MpiexecTest extends OneHostContract {
    @Override
    Jmpirun launcher() {
        return command(installed("mpich", "mpiexec"), "-launcher", "fork", "-n", "4");
    }

    @Test
    void aPortServesAsWellAsADescriptor() {
        assertOneJobOfFour(
                launcher().args("-pmi-port").args(Task.command("sum", -1)).run());
    }

    @Test
    void aSignalToTheLauncherShowsWhatTheRanksWaitFor() {
        try (Running job = job("stuck", -1).start()) {
            job.awaitLines("waiting", 1);
            // The launcher is a child of the command that enters the sandbox.
            job.process().children().forEach(ProcessHandle::destroy);

            assertThat(job.await().stderr()).containsOnlyOnce("Hang report").contains("0 -> 1 -> 2 -> 3 -> 0");
        }
    }

    @Test
    @Full
    void aDescriptorThatIsNoSocketIsLeftAlone() {
        Result result = command("env", "PMI_FD=1", "PMI_RANK=0", "PMI_SIZE=2")
                .args(Task.command("sum", -1))
                .run();

        assertThat(failureOf(result)).contains("descriptor 1 is not an open socket", "must leave the descriptor open");
        assertThat(result.stdout()).isEmpty();
    }
}
