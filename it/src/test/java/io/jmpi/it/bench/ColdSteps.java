package io.jmpi.it.bench;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Rendezvous;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Times the first steps of a job of two ranks, with no warm-up. {@code ColdStepsInMpi} and {@code cold_twin.c} are the
 * same program, and must change with it.
 *
 * <p>The arguments are {@code solver} or {@code gradient}, and the number of steps. With a third, {@code embedded}, it
 * needs no launcher: it opens a rendezvous and starts a second plain JVM.
 */
public final class ColdSteps {
    private static final int HALO = 128;
    private static final int GRADIENT = 1 << 18;

    /** Each sum doubles the gradient. This many leave it exact, and an error in any of them shows after the last. */
    private static final int STEPS_PER_CHECK = 100;

    private static final String TICKET = "COLD_STEPS_TICKET";

    private ColdSteps() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length < 2
                || !args[0].matches("solver|gradient")
                || (args.length > 2 && !args[2].equals("embedded"))) {
            throw new IllegalArgumentException("the arguments are: solver|gradient STEPS [embedded]");
        }
        if (args.length == 2) {
            run(Mpi.init(), args);
        } else if (System.getenv(TICKET) != null) {
            run(Mpi.join(System.getenv(TICKET), 1), args);
        } else {
            drive(args);
        }
    }

    private static void drive(String[] args) throws IOException, InterruptedException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classPath = System.getProperty("java.class.path");
        try (Rendezvous rendezvous = Rendezvous.open(2)) {
            ProcessBuilder builder =
                    new ProcessBuilder(java, "-cp", classPath, ColdSteps.class.getName(), args[0], args[1], args[2]);
            builder.environment().put(TICKET, rendezvous.ticket());
            Process worker = builder.inheritIO().start();
            run(Mpi.join(rendezvous.ticket(), 0), args);
            require(worker.waitFor() == 0, "the second JVM failed");
        }
    }

    private static void run(Mpi mpi, String[] args) {
        try (mpi) {
            Communicator world = mpi.world();
            require(world.size() == 2, "this measures a pair of ranks; run it with -n 2");
            int steps = Integer.parseInt(args[1]);
            long[] nanos = {args[0].equals("solver") ? solve(world, steps) : train(world, steps)};
            world.allReduce(MpiBuffer.of(nanos), Op.MAX);
            if (world.rank() == 0) {
                System.out.println("microseconds per step: " + nanos[0] / 1e3 / steps);
            }
        }
    }

    private static long solve(Communicator world, int steps) {
        int rank = world.rank();
        int peer = 1 - rank;
        double[] outgoing = new double[HALO];
        double[] incoming = new double[HALO];
        double[] local = new double[1];
        double[] total = new double[1];
        world.barrier();
        long start = System.nanoTime();
        for (int step = 0; step < steps; step++) {
            outgoing[step % HALO] = step + rank;
            world.sendRecv(MpiBuffer.of(outgoing), peer, 0, MpiBuffer.of(incoming), peer, 0);
            local[0] = incoming[step % HALO];
            world.allReduce(MpiBuffer.of(local), MpiBuffer.of(total), Op.SUM);
            require(local[0] == step + peer && total[0] == 2.0 * step + 1, "a step gave wrong data");
        }
        long nanos = System.nanoTime() - start;
        for (int i = 0; i < Math.min(steps, HALO); i++) {
            require(incoming[i] == outgoing[i] - rank + peer, "the last halo is wrong");
        }
        return nanos;
    }

    private static long train(Communicator world, int steps) {
        float[] gradient = new float[GRADIENT];
        fill(gradient, world.rank());
        world.barrier();
        long start = System.nanoTime();
        int sums = 0;
        for (int step = 0; step < steps; step++) {
            if (sums == STEPS_PER_CHECK) {
                check(gradient, sums);
                fill(gradient, world.rank());
                sums = 0;
            }
            world.allReduce(MpiBuffer.of(gradient), Op.SUM);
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
