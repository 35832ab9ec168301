package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Wait cycles that pass through a wait which has no one peer. */
@Timeout(60)
class WaitCycleTest {
    @Test
    void aWaitForAnyRequestIsPartOfACycleIfAllOfItsPeersWait() {
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() > 0) {
                world.recv(buffer(), 0, 0);
                world.send(buffer(), 0, 0);
                return;
            }
            Request[] answers = {world.irecv(buffer(), 1, 0), world.irecv(buffer(), 2, 0)};
            Thread waiter = Thread.ofPlatform().start(() -> Request.awaitAny(answers));
            assertThat(awaitCycle(mpi)).containsPattern("0 -> [12] -> 0");
            world.send(buffer(), 1, 0);
            world.send(buffer(), 2, 0);
            waiter.join();
            Request.awaitAll(answers);
        });
    }

    private static MpiBuffer buffer() {
        return MpiBuffer.of(new int[1]);
    }

    private static String awaitCycle(Mpi mpi) throws InterruptedException {
        while (true) {
            String report = mpi.hangReport();
            if (report.contains("Wait cycle")) {
                return report;
            }
            Thread.sleep(10);
        }
    }
}
