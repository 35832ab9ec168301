package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Ranks that call different collectives all get a report, where they would hang or get wrong data. */
class DisagreementTest {
    @Test
    void aBarrierAgainstAllReduces() {
        for (int odd = 0; odd < 4; odd++) {
            check(4, odd, Communicator::barrier, world -> sum(world, 3), "barrier", "allReduce of 3 FLOAT32 with SUM");
        }
    }

    @Test
    void countsThatSelectDifferentAlgorithms() {
        check(3, 1, world -> sum(world, 100_000), world -> sum(world, 3), "of 100000 FLOAT32", "of 3 FLOAT32");
    }

    @Test
    void operators() {
        check(2, 1, world -> world.allReduce(MpiBuffer.of(new float[3]), Op.MAX), world -> sum(world, 3), "MAX", "SUM");
    }

    @Test
    void rootsThatLeaveEveryoneWaitingAndNobodySending() {
        MpiBuffer buffer = MpiBuffer.of(new int[1]);
        check(2, 0, world -> world.broadcast(buffer, 1), world -> world.broadcast(buffer, 0), "root 0", "root 1");
    }

    @Test
    void anAbandonedCollectiveEndsLaterOnesButNotMessages() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int[] token = {world.rank()};
            if (world.rank() == 0) {
                assertThatThrownBy(() -> world.barrier(Duration.ofMillis(20))).isInstanceOf(MpiTimeoutException.class);
                world.send(MpiBuffer.of(token), 1, 0);
            } else {
                world.recv(MpiBuffer.of(token), 0, 0);
            }
            assertThat(token).containsExactly(0);
            assertThatThrownBy(world::barrier).hasMessageContaining("rank 0 abandoned barrier");
        });
    }

    private static void sum(Communicator world, int count) {
        world.allReduce(MpiBuffer.of(new float[count]), Op.SUM);
    }

    private static void check(
            int size, int oddRank, Consumer<Communicator> odd, Consumer<Communicator> usual, String... words) {
        Mpi.runThreads(size, mpi -> {
            Communicator world = mpi.world();
            world.barrier();
            assertThatThrownBy(() -> (world.rank() == oddRank ? odd : usual).accept(world))
                    .isExactlyInstanceOf(MpiException.class)
                    .hasMessageContainingAll(words)
                    .hasMessageContainingAll("collective number 2", "rank " + oddRank + " called");
        });
    }
}
