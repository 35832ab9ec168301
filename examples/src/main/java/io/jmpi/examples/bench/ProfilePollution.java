package io.jmpi.examples.bench;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Request;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** Gives the JIT the profiles of a program that uses many types, kinds of memory and transports. */
final class ProfilePollution {
    private static final int ROUNDS = 1_000;
    private static final int BYTES = 64;

    private ProfilePollution() {}

    /** Runs jobs of threads, which leave nothing behind but compiled code. */
    static void run() {
        for (String transport : List.of("tcp", "sm")) {
            Mpi.builder().transport(transport).runThreads(2, ProfilePollution::run);
        }
    }

    private static void run(Mpi mpi) {
        try (Arena confined = Arena.ofConfined()) {
            List<MpiBuffer> buffers = List.of(
                    MpiBuffer.of(new int[BYTES / Integer.BYTES]),
                    MpiBuffer.of(new double[BYTES / Double.BYTES]),
                    MpiBuffer.of(ByteBuffer.allocateDirect(BYTES).order(ByteOrder.nativeOrder()), Datatype.SHORT),
                    MpiBuffer.of(confined.allocate(BYTES), Datatype.LONG),
                    MpiBuffer.of(Arena.global().allocate(BYTES), Datatype.FLOAT),
                    mpi.allocate(Datatype.FLOAT, BYTES / Float.BYTES),
                    MpiBuffer.of(new float[BYTES]).as(Datatype.vector(4, 2, 3, Datatype.FLOAT), 0, 1));
            for (int round = 0; round < ROUNDS; round++) {
                buffers.forEach(buffer -> exchange(mpi.world(), buffer));
            }
        }
    }

    private static void exchange(Communicator world, MpiBuffer buffer) {
        if (world.rank() == 0) {
            world.send(buffer, 1, 0);
            Request.awaitAll(world.irecv(buffer, Communicator.ANY_SOURCE, 0));
        } else {
            world.recv(buffer, 0, 0);
            world.isend(buffer, 0, 0).await();
        }
        world.allReduce(buffer, Op.MAX);
    }
}
