package io.jmpi.it.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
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
    @Full
    void aDescriptorThatIsNoSocketIsLeftAlone() {
        Result result = command("env", "PMI_FD=1", "PMI_RANK=0", "PMI_SIZE=2")
                .args(Task.command("sum", -1))
                .run();

        assertThat(failureOf(result)).contains("descriptor 1 is not an open socket", "must leave the descriptor open");
        assertThat(result.stdout()).isEmpty();
    }
}
