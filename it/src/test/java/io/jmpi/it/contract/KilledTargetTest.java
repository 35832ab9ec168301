package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.PeerFailedException;
import io.jmpi.Rendezvous;
import io.jmpi.Window;
import io.jmpi.it.Jmpirun;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A process that is killed while another puts into, gets from and updates its window. */
class KilledTargetTest {
    private static final int BYTES = 4 << 20;

    @ParameterizedTest
    @MethodSource("io.jmpi.it.contract.KilledPeerTest#networks")
    void theOriginIsTold(Network network) {
        try (Rendezvous rendezvous = Rendezvous.open(2);
                Jmpirun.Running origin = network.worker(rendezvous, "256m", KilledTargetTest.class, "0");
                Jmpirun.Running victim = network.worker(rendezvous, "256m", KilledTargetTest.class, "1")) {
            origin.awaitLines("under way", 1);
            victim.signal("KILL");

            assertThat(origin.await().assertSuccess().lines()).endsWith("lost rank 1");
        }
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), Integer.parseInt(args[0]));
                Window window = Window.allocate(mpi.world(), Datatype.BYTE, 2 * BYTES + 8)) {
            MpiBuffer out = mpi.allocate(Datatype.BYTE, BYTES);
            MpiBuffer in = mpi.allocate(Datatype.BYTE, BYTES);
            for (int round = 0; mpi.world().rank() == 0; round++) {
                window.lock(1);
                window.put(out, 1, 0);
                window.get(in, 1, BYTES);
                window.accumulate(MpiBuffer.of(new long[] {1}), 1, 2 * BYTES, Op.SUM);
                if (round == 4) {
                    System.out.println("under way");
                }
                window.unlock(1);
            }
        } catch (PeerFailedException e) {
            System.out.println("lost rank " + e.rank());
        }
    }
}
