package io.jmpi.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.it.efa.SimulatedEfa;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The simulated cards reach only the processes of one machine, so here the hosts are simulated too. */
class SimulatedEfaHostsTest {
    static Stream<SimulatedEfa> cards() {
        return SimulatedEfa.all().stream()
                .filter(efa -> Network.FULL || (efa.rdma() && efa.version().startsWith("2.")));
    }

    @ParameterizedTest
    @MethodSource("cards")
    void twoHostsUseSharedMemoryWithinAndTheCardBetween(SimulatedEfa efa) {
        Jmpirun job = Jmpirun.of("-n", "4", "-Djmpi.simulated.hosts=2", "-XX:TieredStopAtLevel=1")
                .env("JMPI_LIBFABRIC", efa.library().toString())
                .program(Workload.class, "everything");

        assertThat(job.run().assertSuccess().lines())
                .map(line -> line.replaceFirst(" \\S+", ""))
                .containsExactlyInAnyOrder(
                        "0 [self, ofi/efa, sm, ofi/efa]",
                        "1 [ofi/efa, self, ofi/efa, sm]",
                        "2 [sm, ofi/efa, self, ofi/efa]",
                        "3 [ofi/efa, sm, ofi/efa, self]");
    }
}
