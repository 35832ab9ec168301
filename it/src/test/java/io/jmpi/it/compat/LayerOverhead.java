package io.jmpi.it.compat;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;
import mpi.Interop;
import mpi.MPI;
import mpi.MPIException;

/**
 * Measures the 8-byte latency of the package {@code mpi} over that of {@code io.jmpi}, on the same buffers. The two
 * take turns, since a machine's speed drifts, and each ratio is of neighbouring turns. The arguments, both optional,
 * are the number of turns and the round trips in each.
 */
public final class LayerOverhead {
    private static final int BYTES = 8;

    /** One rank's half of some round trips. */
    private interface PingPong {
        void run(int trips) throws MPIException;
    }

    private LayerOverhead() {}

    public static void main(String[] args) throws MPIException {
        MPI.Init(args);
        if (MPI.COMM_WORLD.getSize() != 2) {
            throw new IllegalArgumentException("this measures a pair of ranks; run it with -n 2");
        }
        int turns = args.length > 0 ? Integer.parseInt(args[0]) : 200;
        int trips = args.length > 1 ? Integer.parseInt(args[1]) : 10_000;
        ByteBuffer direct = MPI.newByteBuffer(BYTES);
        compare("direct buffer", direct, MpiBuffer.of(direct), turns, trips);
        byte[] array = new byte[BYTES];
        compare("array", array, MpiBuffer.of(array), turns, trips);
        MPI.Finalize();
    }

    private static void compare(String name, Object buffer, MpiBuffer view, int turns, int trips) throws MPIException {
        Communicator world = Interop.communicator(MPI.COMM_WORLD);
        int rank = world.rank();
        PingPong layered = count -> {
            for (int i = 0; i < count; i++) {
                layeredTrip(buffer, rank);
            }
        };
        PingPong bare = count -> {
            for (int i = 0; i < count; i++) {
                bareTrip(world, view, rank);
            }
        };
        double[] layeredMicros = new double[turns];
        double[] bareMicros = new double[turns];
        double[] ratios = new double[turns];
        // The first pass warms up.
        for (int i = 0; i < 2 * turns; i++) {
            int turn = i % turns;
            layeredMicros[turn] = time(layered, trips);
            bareMicros[turn] = time(bare, trips);
            ratios[turn] = layeredMicros[turn] / bareMicros[turn];
        }
        if (rank == 0) {
            System.out.printf(
                    Locale.ROOT,
                    "%-13s  mpi %.3f us  io.jmpi %.3f us  ratio %.3f (quartiles %.3f to %.3f)%n",
                    name,
                    quantile(layeredMicros, 0.5),
                    quantile(bareMicros, 0.5),
                    quantile(ratios, 0.5),
                    quantile(ratios, 0.25),
                    quantile(ratios, 0.75));
        }
    }

    private static void layeredTrip(Object buffer, int rank) throws MPIException {
        if (rank == 0) {
            MPI.COMM_WORLD.send(buffer, BYTES, MPI.BYTE, 1, 0);
        }
        MPI.COMM_WORLD.recv(buffer, BYTES, MPI.BYTE, 1 - rank, 0);
        if (rank == 1) {
            MPI.COMM_WORLD.send(buffer, BYTES, MPI.BYTE, 0, 0);
        }
    }

    private static void bareTrip(Communicator world, MpiBuffer buffer, int rank) {
        if (rank == 0) {
            world.send(buffer, 1, 0);
        }
        world.recv(buffer, 1 - rank, 0);
        if (rank == 1) {
            world.send(buffer, 0, 0);
        }
    }

    /** One way, in microseconds. */
    private static double time(PingPong pingPong, int trips) throws MPIException {
        long start = System.nanoTime();
        pingPong.run(trips);
        return (System.nanoTime() - start) / (2e3 * trips);
    }

    private static double quantile(double[] values, double share) {
        return Arrays.stream(values).sorted().toArray()[(int) (share * (values.length - 1))];
    }
}
