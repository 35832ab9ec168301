package io.jmpi.it.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import org.junit.jupiter.api.Test;

/** Jobs under Open MPI's launcher, whose libpmix is on no search path. */
class MpirunTest extends OneHostContract {
    @Override
    Jmpirun launcher() {
        return command(installed("openmpi", "mpirun"), "--allow-run-as-root", "--oversubscribe")
                .args("--bind-to", "none", "-n", "4");
    }

    @Test
    @Full
    void theLaunchersOwnLibraryIsLoaded() {
        // Without its server's address the library fails, and the error names it.
        Jmpirun job = launcher()
                .args("sh", "-c", "unset $(env | grep -o '^PMIX_SERVER_URI[0-9]*'); exec \"$@\"", "sh")
                .args(Task.command("sum", -1));

        assertThat(failureOf(job.run())).containsPattern("PMIx_Init of \\S*/jmpi/openmpi/lib/libpmix.so");
    }

    @Test
    @Full
    void aLibraryThatIsMissingIsNamed() {
        assertThat(failureOf(
                        job("sum", -1).env("JMPI_LIBPMIX", "/no/libpmix.so").run()))
                .contains("cannot load /no/libpmix.so; set JMPI_LIBPMIX");
    }
}
