package io.jmpi.examples;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;

/** Integrates 4 / (1 + x * x) from 0 to 1, with the intervals dealt out among the ranks. */
public final class Pi {
    private static final int INTERVALS = 1_000_000;

    private Pi() {}

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            Communicator world = mpi.world();
            double[] area = {0};
            for (int i = world.rank(); i < INTERVALS; i += world.size()) {
                double x = (i + 0.5) / INTERVALS;
                area[0] += 4 / (1 + x * x) / INTERVALS;
            }
            world.allReduce(MpiBuffer.of(area), Op.SUM);

            if (Math.abs(area[0] - Math.PI) > 1e-9) {
                throw new IllegalStateException("rank " + world.rank() + " got " + area[0]);
            }
            if (world.rank() == 0) {
                System.out.println("Pi is about " + area[0]);
            }
        }
    }
}
