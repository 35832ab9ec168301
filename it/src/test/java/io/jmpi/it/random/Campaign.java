package io.jmpi.it.random;

import io.jmpi.Mpi;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import mpi.Interop;
import mpi.MPI;

/** The programs of consecutive seeds, run one after another in one job. */
public record Campaign(String label, long firstSeed, int programs) {
    /** Names the one seed that the tests are to run, in place of their own. */
    static final String SEED_PROPERTY = "random.seed";

    /** Names the size of the job for that seed. */
    static final String RANKS_PROPERTY = "random.ranks";

    private static final int BUFFERED_SEND_BYTES = 64 << 20;

    /** One rank of {@link #runAsProcesses}. It runs each program through both APIs. */
    public static void main(String[] args) throws Exception {
        MPI.InitThread(args, MPI.THREAD_MULTIPLE);
        MPI.COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
        MPI.attachBuffer(new byte[BUFFERED_SEND_BYTES]);
        Mpi mpi = Interop.mpi();
        String transport =
                mpi.transportTo((mpi.world().rank() + 1) % mpi.world().size());
        Checker.require(transport.equals(args[1]), "the transport is %s in place of %s", transport, args[1]);
        long firstSeed = Long.parseLong(args[2]);
        int programs = Integer.parseInt(args[3]);
        new Campaign(args[0] + ", package mpi", firstSeed, programs)
                .run(mpi, new MpiComm(MPI.COMM_WORLD), new AtomicReference<>());
        new Campaign(args[0] + ", io.jmpi", firstSeed, programs)
                .run(mpi, new JmpiComm(mpi.world()), new AtomicReference<>());
        MPI.detachBuffer();
        MPI.Finalize();
    }

    static String commandFor(long seed, int ranks) {
        return "bin/test -Dtest=RandomProgramTest -Dsurefire.failIfNoSpecifiedTests=false -D" + SEED_PROPERTY + "="
                + seed + " -D" + RANKS_PROPERTY + "=" + ranks;
    }

    /** Runs through {@code io.jmpi}. The package {@code mpi} allows only one rank in a process. */
    void runAsThreads(Network network, int ranks, UnaryOperator<Comm> decorator) {
        AtomicReference<String> report = new AtomicReference<>();
        try {
            network.run(ranks, mpi -> run(mpi, decorator.apply(new JmpiComm(mpi.world())), report));
        } catch (RuntimeException | AssertionError e) {
            if (report.get() == null) {
                throw e;
            }
        }
        Checker.require(report.get() == null, "%s", report.get());
    }

    /** Runs through both APIs, in processes that have simulated devices. */
    void runAsProcesses(Network network, int ranks, Duration deadline) {
        Jmpirun.of("-n", Integer.toString(ranks))
                .args(network.options())
                .program(
                        Campaign.class,
                        label,
                        network.transport(),
                        Long.toString(firstSeed),
                        Integer.toString(programs))
                .env(
                        "LD_LIBRARY_PATH",
                        Jmpirun.ROOT.resolve("it/target/doubles/drivers").toString())
                .deadline(deadline)
                .run()
                .assertSuccess();
    }

    private void run(Mpi mpi, Comm world, AtomicReference<String> report) {
        try (Supervisor supervisor = new Supervisor(mpi, this, report);
                Runner runner = new Runner(mpi, world, supervisor)) {
            for (long seed = firstSeed; seed < firstSeed + programs; seed++) {
                runner.run(Generator.generate(seed, mpi.world().size()));
            }
        }
    }

    @Override
    public String toString() {
        return label;
    }
}
