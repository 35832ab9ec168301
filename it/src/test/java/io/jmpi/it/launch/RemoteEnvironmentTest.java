package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import org.junit.jupiter.api.Test;

/** What reaches a rank through a remote shell that passes its environment on, as srun does. It runs on this host. */
class RemoteEnvironmentTest {
    /** The launcher loads libfabric to check it, with an FI_HMEM that would have a rank stage all device memory. */
    @Test
    void theVariablesThatTheLauncherSetsForItsOwnLibfabricStayThere() {
        Jmpirun job = Jmpirun.of("--host", "localhost,elsewhere", "--rsh", "sh -c 'exec \"$@\"'", "--transport", "ofi")
                .program(RemoteEnvironmentTest.class)
                .env("FI_HMEM", null)
                .isolated();

        assertThat(job.run().assertSuccess().lines()).containsExactly("FI_HMEM=null", "FI_HMEM=null");
    }

    public static void main(String[] args) {
        System.out.println("FI_HMEM=" + System.getenv("FI_HMEM"));
    }
}
