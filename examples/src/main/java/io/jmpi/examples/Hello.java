package io.jmpi.examples;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;

/** Every rank sends its process id to rank 0, which greets it and names the transport that the message took. */
public final class Hello {
    private static final int TAG = 0;

    private Hello() {}

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            Communicator world = mpi.world();
            long[] pid = {ProcessHandle.current().pid()};
            if (world.rank() != 0) {
                world.send(MpiBuffer.of(pid), 0, TAG);
                return;
            }
            System.out.printf("Hello from rank 0 of %d (process %d)%n", world.size(), pid[0]);
            for (int rank = 1; rank < world.size(); rank++) {
                world.recv(MpiBuffer.of(pid), rank, TAG);
                System.out.printf(
                        "Hello from rank %d of %d (process %d, over %s)%n",
                        rank, world.size(), pid[0], mpi.transportTo(rank));
            }
        }
    }
}
