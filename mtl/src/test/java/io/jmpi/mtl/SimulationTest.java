package io.jmpi.mtl;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.CompletionStatus;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs the engine under deterministic simulation. {@code -Dseed=N} runs one seed alone. */
class SimulationTest {
    private static final int SEEDS = Boolean.getBoolean("jmpi.test.full") ? 30_000 : 3_000;

    @Test
    @Timeout(900)
    void everyOperationEndsAsMpiSays() {
        Long only = Long.getLong("seed");
        if (only != null) {
            run(only);
            return;
        }
        Set<CompletionStatus> seen = EnumSet.noneOf(CompletionStatus.class);
        for (int seed = 0; seed < SEEDS; seed++) {
            seen.addAll(run(seed));
        }
        assertThat(seen)
                .contains(
                        CompletionStatus.PENDING,
                        CompletionStatus.DONE,
                        CompletionStatus.CANCELLED,
                        CompletionStatus.TRUNCATED,
                        CompletionStatus.BUFFER_FREED,
                        CompletionStatus.TRANSFER_FAILED,
                        CompletionStatus.PEER_FAILED,
                        CompletionStatus.STOPPED);
    }

    @Test
    void aSeedRepeatsItsRun() {
        for (int seed = 0; seed < 50; seed++) {
            assertThat(run(seed)).as("seed %d", seed).isEqualTo(run(seed)).isNotEqualTo(run(seed + 1));
        }
    }

    private static List<CompletionStatus> run(long seed) {
        try (Simulation simulation = new Simulation(seed)) {
            assertThat(simulation.run()).isEmpty();
            return simulation.statuses();
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError(
                    "Seed " + seed + " has failed. To repeat it: mvn -q -pl mtl -am test -Dtest=SimulationTest"
                            + " -Dsurefire.failIfNoSpecifiedTests=false -Dseed=" + seed + "\n" + e.getMessage(),
                    e);
        }
    }
}
