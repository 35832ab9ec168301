package io.jmpi.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Window;
import io.jmpi.it.contract.Drill;
import io.jmpi.it.contract.Payloads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Programs for jobs on several hosts. The first argument names one. */
public final class Workload {
    private static final int WINDOW_LONGS = 50_000;

    private Workload() {}

    public static void main(String[] args) throws IOException {
        try (Mpi mpi = Mpi.init()) {
            Communicator world = mpi.world();
            switch (args[0]) {
                case "routes" -> checkMessages(world);
                case "everything" -> {
                    checkMessages(world);
                    Drill.onHost(mpi, world).runAll(3);
                    Drill.onHost(mpi, world).runAll(20_011);
                    checkWindow(world);
                }
                case "churn" -> churn(world, Path.of(args[1]));
                case "throw" -> {
                    if (world.rank() == 1) {
                        throw new IllegalStateException("planted");
                    }
                    world.barrier();
                }
                default -> throw new IllegalArgumentException(args[0]);
            }
            String host = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
            System.out.println(world.rank() + " " + host + " "
                    + IntStream.range(0, world.size())
                            .mapToObj(mpi::transportTo)
                            .toList());
        }
    }

    private static void checkMessages(Communicator world) {
        for (int distance = 1; distance < world.size(); distance++) {
            passOn(world, distance, 8);
            passOn(world, distance, Payloads.LARGE);
        }
    }

    private static void passOn(Communicator world, int distance, int bytes) {
        int from = Math.floorMod(world.rank() - distance, world.size());
        MpiBuffer in = Payloads.empty(bytes);
        world.sendRecv(Payloads.of(bytes, world.rank()), (world.rank() + distance) % world.size(), 0, in, from, 0);
        Payloads.check(in, from);
    }

    /** Every rank puts into and reads back from every other, and adds to its last element. */
    private static void checkWindow(Communicator world) {
        long counter = (long) world.size() * WINDOW_LONGS;
        long[] written = new long[WINDOW_LONGS];
        long[] read = new long[WINDOW_LONGS];
        try (Window window = Window.allocate(world, Datatype.LONG, counter + 1)) {
            for (int target = 0; target < world.size(); target++) {
                Arrays.fill(written, 100L * world.rank() + target + 1);
                window.lock(target);
                window.put(MpiBuffer.of(written), target, (long) world.rank() * WINDOW_LONGS);
                window.accumulate(MpiBuffer.of(new long[] {1L << world.rank()}), target, counter, Op.SUM);
                window.flush(target);
                window.get(MpiBuffer.of(read), target, (long) world.rank() * WINDOW_LONGS);
                window.unlock(target);
                assertThat(read).isEqualTo(written);
            }
            window.fence();
            long[] sum = new long[1];
            window.get(MpiBuffer.of(sum), (world.rank() + 1) % world.size(), counter);
            window.fence();
            assertThat(sum).containsExactly((1L << world.size()) - 1);
        }
    }

    /** Keeps large messages under way until the file exists. */
    private static void churn(Communicator world, Path stop) {
        int[] stops = {0};
        for (int round = 0; stops[0] == 0; round++) {
            passOn(world, 1, Payloads.LARGE);
            stops[0] = Files.exists(stop) ? 1 : 0;
            world.allReduce(MpiBuffer.of(stops), Op.MAX);
            if (round == 2) {
                ProcessHandle self = ProcessHandle.current();
                System.out.println("busy " + world.rank() + " " + self.pid() + " "
                        + self.parent().orElseThrow().pid());
            }
        }
    }
}
