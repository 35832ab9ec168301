package io.jmpi.examples;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;

/** Every rank passes what it holds to its right-hand neighbour, until each value has been round the ring. */
public final class Ring {
    private static final int TAG = 0;

    private Ring() {}

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            Communicator world = mpi.world();
            int rank = world.rank();
            int size = world.size();
            int right = (rank + 1) % size;
            int left = Math.floorMod(rank - 1, size);

            int[] held = {rank};
            int[] arrived = {-1};
            for (int step = 1; step <= size; step++) {
                // Unlike a send followed by a receive, this cannot deadlock.
                world.sendRecv(MpiBuffer.of(held), right, TAG, MpiBuffer.of(arrived), left, TAG);
                held[0] = arrived[0];
                if (held[0] != Math.floorMod(rank - step, size)) {
                    throw new IllegalStateException("rank " + rank + " got " + held[0] + " at step " + step);
                }
            }
            if (rank == 0) {
                System.out.println("Every value went round the ring of " + size);
            }
        }
    }
}
