package io.jmpi.it.bench;

import mpi.Comm;
import mpi.MPI;

/** {@code ColdSteps} through the package {@code mpi}. It shares no code with it, so that each runs as a single file. */
public final class ColdStepsInMpi {
    private static final int HALO = 128;
    private static final int GRADIENT = 1 << 18;
    private static final int STEPS_PER_CHECK = 100;

    private ColdStepsInMpi() {}

    public static void main(String[] args) {
        if (args.length != 2 || !args[0].matches("solver|gradient")) {
            throw new IllegalArgumentException("the arguments are: solver|gradient STEPS");
        }
        MPI.Init(args);
        Comm world = MPI.COMM_WORLD;
        require(world.getSize() == 2, "this measures a pair of ranks; run it with -n 2");
        int steps = Integer.parseInt(args[1]);
        long[] nanos = {args[0].equals("solver") ? solve(world, steps) : train(world, steps)};
        world.allReduce(nanos, 1, MPI.LONG, MPI.MAX);
        if (world.getRank() == 0) {
            System.out.println("microseconds per step: " + nanos[0] / 1e3 / steps);
        }
        MPI.Finalize();
    }

    private static long solve(Comm world, int steps) {
        int rank = world.getRank();
        int peer = 1 - rank;
        double[] outgoing = new double[HALO];
        double[] incoming = new double[HALO];
        double[] local = new double[1];
        double[] total = new double[1];
        world.barrier();
        long start = System.nanoTime();
        for (int step = 0; step < steps; step++) {
            outgoing[step % HALO] = step + rank;
            world.sendRecv(outgoing, HALO, MPI.DOUBLE, peer, 0, incoming, HALO, MPI.DOUBLE, peer, 0);
            local[0] = incoming[step % HALO];
            world.allReduce(local, total, 1, MPI.DOUBLE, MPI.SUM);
            require(local[0] == step + peer && total[0] == 2.0 * step + 1, "a step gave wrong data");
        }
        long nanos = System.nanoTime() - start;
        for (int i = 0; i < Math.min(steps, HALO); i++) {
            require(incoming[i] == outgoing[i] - rank + peer, "the last halo is wrong");
        }
        return nanos;
    }

    private static long train(Comm world, int steps) {
        float[] gradient = new float[GRADIENT];
        fill(gradient, world.getRank());
        world.barrier();
        long start = System.nanoTime();
        int sums = 0;
        for (int step = 0; step < steps; step++) {
            if (sums == STEPS_PER_CHECK) {
                check(gradient, sums);
                fill(gradient, world.getRank());
                sums = 0;
            }
            world.allReduce(gradient, GRADIENT, MPI.FLOAT, MPI.SUM);
            sums++;
        }
        long nanos = System.nanoTime() - start;
        check(gradient, sums);
        return nanos;
    }

    private static void fill(float[] gradient, int rank) {
        for (int i = 0; i < GRADIENT; i++) {
            gradient[i] = (1 + 2 * rank) * (i + 1);
        }
    }

    private static void check(float[] gradient, int sums) {
        float factor = Math.scalb(2f, sums);
        for (int i = 0; i < GRADIENT; i++) {
            require(gradient[i] == factor * (i + 1), "the gradient is wrong");
        }
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalStateException(problem);
        }
    }
}
