package io.jmpi.it.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.PeerFailedException;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Payloads;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.Test;

/**
 * Thread ranks in a network namespace whose one interface goes down. They need no socket to hear of each other's
 * failures, so only the data path is cut, and nothing but the transport can notice.
 */
class CutLinkTest {
    @Test
    void bothEndsGiveUpWhetherTheyWereSendingWaitingOrYetToConnect() {
        String java = Path.of(System.getProperty("java.home"), "bin/java").toString();
        List<String> lines = Jmpirun.command(java, "--enable-native-access=ALL-UNNAMED")
                .program(CutLinkTest.class)
                .isolated()
                .run()
                .assertSuccess()
                .lines();

        assertThat(lines).hasSize(6).allMatch(line -> line.contains("failure.seconds"));
        for (int rank = 0; rank < 6; rank++) {
            String start = rank + " lost " + (rank ^ 1);
            String cause = rank < 4 ? "127.0.0.1 was lost" : "no connection to 127.0.0.1";
            assertThat(lines).anyMatch(line -> line.startsWith(start) && line.contains(cause));
        }
    }

    /** Ranks 0 and 1 send into the cut, 2 and 3 wait on an idle connection, and 4 and 5 have none yet. */
    public static void main(String[] args) {
        CyclicBarrier all = new CyclicBarrier(6);
        Mpi.builder().transport("tcp").set("failure.seconds", "3").runThreads(6, mpi -> {
            Communicator world = mpi.world();
            int rank = world.rank();
            int peer = rank ^ 1;
            MpiBuffer out = Payloads.empty(Payloads.LARGE);
            MpiBuffer in = Payloads.empty(Payloads.LARGE);
            if (rank < 4) {
                world.sendRecv(out, peer, 0, in, peer, 0);
            }
            all.await();
            if (rank == 0) {
                new ProcessBuilder("ip", "link", "set", "lo", "down").start().waitFor();
            }
            all.await();
            try {
                if (rank / 2 == 1) {
                    world.recv(in, peer, 0);
                } else {
                    world.send(out, peer, 0);
                }
            } catch (PeerFailedException e) {
                System.out.println(rank + " lost " + e.rank() + ": " + e.getMessage());
            }
            all.await();
        });
    }
}
