package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A hang report follows a wait for a window's lock to the rank that holds it. */
@Timeout(60)
class LockCycleTest {
    @Test
    void aWaitForALockIsPartOfACycle() {
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            try (Window window = Window.allocate(world, Datatype.INT, 1)) {
                if (world.rank() == 0) {
                    window.lock(2);
                }
                world.barrier();
                if (world.rank() == 0) {
                    Request answer = world.irecv(MpiBuffer.of(new int[1]), 1, 0);
                    Thread waiter = Thread.ofPlatform().start(answer::await);
                    String report = mpi.hangReport();
                    while (!report.contains("Wait cycle")) {
                        Thread.sleep(10);
                        report = mpi.hangReport();
                    }
                    assertThat(report).contains("0 -> 1 -> 0");
                    window.unlock(2);
                    waiter.join();
                } else if (world.rank() == 1) {
                    window.lock(2);
                    window.unlock(2);
                    world.send(MpiBuffer.of(new int[1]), 0, 0);
                }
            }
        });
    }
}
