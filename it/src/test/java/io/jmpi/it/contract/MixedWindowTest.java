package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Rendezvous;
import io.jmpi.Window;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A window that two ranks reach through shared memory and two over a fabric, as in a job on several hosts. */
class MixedWindowTest {
    private static final int ROUNDS = 2000;

    static List<Network> fabrics() {
        return Network.sampled().stream()
                .filter(network -> !network.transport().equals("sm"))
                .toList();
    }

    @ParameterizedTest
    @MethodSource("fabrics")
    void updatesByAllWaysAtOnceLoseNothing(Network fabric) throws Exception {
        String remote = fabric.settings().get("transport");
        try (Rendezvous rendezvous = Rendezvous.open(4)) {
            Threads.onEach(Thread.ofPlatform().daemon(), 4, rank -> {
                Mpi.Builder builder = Mpi.builder();
                fabric.settings().forEach(builder::set);
                try (Mpi mpi = builder.transport(rank < 2 ? "sm," + remote : remote)
                                .join(rendezvous.ticket(), rank);
                        Window window = Window.allocate(mpi.world(), Datatype.LONG, 32)) {
                    assertThat(mpi.transportTo(0))
                            .isEqualTo(List.of("self", "sm", fabric.transport(), fabric.transport())
                                    .get(rank));
                    long[] sums = new long[32];
                    Arrays.fill(sums, 1);
                    window.fence();
                    for (int round = 0; round < ROUNDS; round++) {
                        window.accumulate(MpiBuffer.of(sums), 0, 0, Op.SUM);
                    }
                    window.fence();
                    window.get(MpiBuffer.of(sums), 0, 0);
                    window.fence();
                    assertThat(sums).containsOnly(4L * ROUNDS);
                }
            });
        }
    }
}
