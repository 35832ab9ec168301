package io.jmpi.runtime.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.MpiException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LaunchEnvironmentTest {
    @ParameterizedTest
    @ValueSource(strings = {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"})
    void severalTasksOfAnotherLauncherAreRefused(String variable) {
        assertThatThrownBy(() -> Memberships.fromEnvironment(Map.of(variable, "4")))
                .isInstanceOf(MpiException.class)
                .hasMessageContainingAll(variable, "jmpirun -n 4");
        assertThat(Memberships.fromEnvironment(Map.of(variable, "1")).size()).isEqualTo(1);
    }

    @Test
    void aBatchScriptIsAJobOfOne() {
        Membership alone = Memberships.fromEnvironment(Map.of("SLURM_NTASKS", "4"));

        assertThat(alone.exchange(new byte[] {7})).containsExactly(new byte[] {7});
    }

    @Test
    void aTicketNeedsARank() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Memberships.fromEnvironment(Map.of("JMPI_TICKET", "x")))
                .withMessageContaining("JMPI_RANK");
    }
}
