package io.jmpi.it.install;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Window;
import java.util.Arrays;
import java.util.stream.LongStream;

/** Messages, a reduction and a window between two ranks. Each then prints its architecture, JDK and transport. */
public final class Smoke {
    private static final int[] COUNTS = {1, 200_003};

    private Smoke() {}

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            Communicator world = mpi.world();
            int rank = world.rank();
            int peer = 1 - rank;
            for (int count : COUNTS) {
                long[] received = new long[count];
                world.sendRecv(MpiBuffer.of(multiples(rank + 1, count)), peer, 0, MpiBuffer.of(received), peer, 0);
                check("a message", received, multiples(peer + 1, count));

                long[] sum = multiples(rank + 1, count);
                world.allReduce(MpiBuffer.of(sum), Op.SUM);
                check("a reduction", sum, multiples(3, count));

                checkWindow(world, count);
            }
            System.out.println(
                    System.getProperty("os.arch") + " " + Runtime.version().feature() + " " + mpi.transportTo(peer));
        }
    }

    private static void checkWindow(Communicator world, int count) {
        int rank = world.rank();
        int peer = 1 - rank;
        long[] read = new long[count];
        try (Window window = Window.allocate(world, Datatype.LONG, count)) {
            window.fence();
            window.put(MpiBuffer.of(multiples(10 * (rank + 1), count)), peer, 0);
            window.fence();
            for (int target = 0; target < 2; target++) {
                window.accumulate(MpiBuffer.of(multiples(rank + 1, count)), target, 0, Op.SUM);
            }
            window.fence();
            window.get(MpiBuffer.of(read), peer, 0);
            window.fence();
        }
        check("a window", read, multiples(10 * (rank + 1) + 3, count));
    }

    private static long[] multiples(long factor, int count) {
        return LongStream.rangeClosed(1, count).map(index -> index * factor).toArray();
    }

    private static void check(String what, long[] actual, long[] expected) {
        if (!Arrays.equals(actual, expected)) {
            throw new AssertionError(what + " is wrong at element " + Arrays.mismatch(actual, expected));
        }
    }
}
