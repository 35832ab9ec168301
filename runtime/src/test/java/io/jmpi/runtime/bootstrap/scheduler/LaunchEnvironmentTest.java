package io.jmpi.runtime.bootstrap.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.Memberships;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.settings.Settings;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LaunchEnvironmentTest {
    @ParameterizedTest
    @ValueSource(strings = {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"})
    void severalTasksOfAnotherLauncherAreRefused(String variable) {
        assertThatThrownBy(() -> join(Map.of(variable, "4")))
                .isInstanceOf(MpiException.class)
                .hasMessageContainingAll(variable, "jmpirun -n 4");
        assertThat(join(Map.of(variable, "1")).size()).isEqualTo(1);
    }

    @Test
    void aBatchScriptIsAJobOfOne() {
        Membership alone = join(Map.of("SLURM_NTASKS", "4"));

        assertThat(alone.modex(new byte[] {7})).containsExactly(new byte[] {7});
    }

    @Test
    void aTicketNeedsARank() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> join(Map.of("JMPI_TICKET", "x")))
                .withMessageContaining("JMPI_RANK");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "PMI_FD=5 PMI_RANK=0 PMI_SIZE=2 PMIX_NAMESPACE=a PMIX_RANK=0                        | PMI_FD",
                "PMI_FD=5 PMI_RANK=0 PMI_SIZE=2 PMIX_NAMESPACE=a PMIX_RANK=0 OMPI_COMM_WORLD_SIZE=2 | PMIx",
                "PMI_FD=5 PMI_RANK=0 PMI_SIZE=2 RANK=0 WORLD_SIZE=2                                 | PMI_FD",
                "PMI_FD=5 PMI_RANK=0 PMI_SIZE=2 RANK=0 WORLD_SIZE=2 TORCHELASTIC_RUN_ID=none        | MASTER_PORT",
                "PMI_PORT=localhost:1 PMI_ID=0                                                      | PMI_PORT",
                "SLURM_STEP_NUM_TASKS=2 PMIX_NAMESPACE=a PMIX_RANK=0                                | PMIx",
                "SLURM_STEP_NUM_TASKS=2 RANK=0 WORLD_SIZE=2                                         | MASTER_PORT"
            })
    void theInnermostLauncherIsChosen(String variables, String protocol) {
        assertThat(launch(variables).cure()).contains(protocol);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PMI_FD=5 PMI_RANK=0 PMI_SIZE=1",
                "SLURM_STEP_NUM_TASKS=1 PMIX_NAMESPACE=a PMIX_RANK=0",
                "RANK=0 WORLD_SIZE=1 JMPI_SECRET=",
                "WORLD_SIZE=4"
            })
    void aSingleTaskNeedsNoLauncher(String variables) {
        assertThat(launch(variables)).isNull();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "RANK=0 WORLD_SIZE=2 JMPI_SECRET=                                 | JMPI_SECRET is not set; give",
                "RANK=0 WORLD_SIZE=2 JMPI_SECRET=hush4567890                      | is too easy to guess",
                "RANK=0 WORLD_SIZE=2 JMPI_SECRET=hushhushhushhushhushhushhushhush | is too easy to guess",
                "RANK=2 WORLD_SIZE=2                                              | RANK is \"2\"",
                "RANK=0 WORLD_SIZE=two                                            | WORLD_SIZE is \"two\"",
                "RANK=0 WORLD_SIZE=2 MASTER_ADDR=                                 | MASTER_ADDR is not set",
                "RANK=0 WORLD_SIZE=2 MASTER_PORT=0                                | from 1 to 65535",
                "RANK=0 WORLD_SIZE=1 SLURM_STEP_NUM_TASKS=4                       | srun --mpi=pmi2",
                "PMI_FD=5 PMI_SIZE=2                                              | PMI_RANK is not set",
                "PMI_PORT=localhost PMI_ID=0                                      | the port in PMI_PORT"
            })
    void badVariablesAreExplained(String variables, String message) {
        assertThatThrownBy(() -> launch(variables))
                .isInstanceOf(MpiException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("hush");
    }

    @Test
    void aTicketOutranksOtherLaunchers() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> join(Map.of("JMPI_TICKET", "x", "PMI_FD", "x", "RANK", "x", "WORLD_SIZE", "x")))
                .withMessageContaining("JMPI_RANK");
    }

    /** Only chooses: nothing connects. */
    private static ExternalLauncher launch(String variables) {
        Map<String, String> environment = new HashMap<>(Map.of(
                "MASTER_ADDR", "localhost", "MASTER_PORT", "29500", "JMPI_SECRET", "0123456789abcdef".repeat(2)));
        for (String variable : variables.split(" ", -1)) {
            String[] parts = variable.split("=", 2);
            environment.put(parts[0], parts[1]);
        }
        return LaunchEnvironment.externalLauncher(environment, Settings.resolve(Map.of()));
    }

    private static Membership join(Map<String, String> environment) {
        return Memberships.fromEnvironment(environment, Settings.resolve(Map.of()));
    }
}
