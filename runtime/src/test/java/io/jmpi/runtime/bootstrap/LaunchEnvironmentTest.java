package io.jmpi.runtime.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.MpiException;
import io.jmpi.runtime.settings.Settings;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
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

        assertThat(alone.exchange(new byte[] {7})).containsExactly(new byte[] {7});
    }

    @Test
    void aTicketNeedsARank() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> join(Map.of("JMPI_TICKET", "x")))
                .withMessageContaining("JMPI_RANK");
    }

    private static Membership join(Map<String, String> environment) {
        return Memberships.fromEnvironment(environment, Settings.resolve(Map.of()));
    }
}
