package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Status;
import io.jmpi.it.Jmpirun;
import java.lang.management.ManagementFactory;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** In steady state, a blocking ping-pong allocates its {@link Status} and nothing else. */
class AllocationTest {
    private static final int ROUNDS = 200;
    private static final int STATUS_BYTES = 40;

    /** Only C2 removes the slices of a long copy, and spinning ranks can keep it from that for several seconds. */
    private static final int MAX_BATCHES = 2000;

    @ParameterizedTest
    @MethodSource("io.jmpi.it.contract.Network#sampled")
    void pingPongAllocatesOnlyItsStatus(Network network) {
        List<String> lines = Jmpirun.of("-n", "2")
                .args(network.options())
                .program(AllocationTest.class)
                .run()
                .assertSuccess()
                .lines();
        assertThat(lines).hasSize(12).allSatisfy(line -> {
            long bytes = Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
            assertThat(bytes).as(line).isBetween(1L, (long) ROUNDS * STATUS_BYTES);
        });
    }

    /** Keeps the compiler from removing the one allocation that shows the counter to work. */
    static volatile Status sink;

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            for (Kind kind : List.of(Kind.HEAP, Kind.CONFINED, Kind.ALLOCATED)) {
                for (int size : new int[] {8, 100_000}) {
                    try (Kind.Owned owned = kind.allocate(mpi, size)) {
                        System.out.println(kind + " " + size + " " + leastOfManyBatches(mpi.world(), owned.buffer()));
                    }
                }
            }
        }
    }

    /** Early batches pay for the interpreter and for pools that grow, so this goes on until both ranks are steady. */
    private static long leastOfManyBatches(Communicator world, MpiBuffer buffer) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        long[] worst = {least};
        for (int batch = 0; batch < MAX_BATCHES && worst[0] > (long) ROUNDS * STATUS_BYTES; batch++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            pingPong(world, buffer);
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            worst[0] = least;
            world.allReduce(MpiBuffer.of(worst), Op.MAX);
        }
        return least;
    }

    /** Tags vary, since a message that is like the last does not even need a new status. */
    private static void pingPong(Communicator world, MpiBuffer buffer) {
        for (int round = 0; round < ROUNDS; round++) {
            if (world.rank() == 0) {
                world.send(buffer, 1, round);
                sink = world.recv(buffer, 1, round);
            } else {
                sink = world.recv(buffer, 0, round);
                world.send(buffer, 0, round);
            }
        }
    }
}
