package io.jmpi.it.random;

import io.jmpi.Mpi;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import mpi.Interop;
import mpi.MPI;

/** The programs of consecutive seeds, run one after another in one job. */
public record Campaign(int ranks, long firstSeed, int programs) {
    /** Names the one seed that the tests are to run, in place of their own. */
    static final String SEED_PROPERTY = "random.seed";

    /** Names the size of the job for that seed. */
    static final String RANKS_PROPERTY = "random.ranks";

    private static final int BUFFERED_SEND_BYTES = 64 << 20;
    private static final int ABORT_SECONDS = 5;

    /** One rank of {@link #runAsProcesses}. It runs each program through both APIs. */
    public static void main(String[] args) {
        MPI.InitThread(args, MPI.THREAD_MULTIPLE);
        MPI.COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
        MPI.attachBuffer(new byte[BUFFERED_SEND_BYTES]);
        Mpi mpi = Interop.mpi();
        String transport =
                mpi.transportTo((mpi.world().rank() + 1) % mpi.world().size());
        Checker.require(transport.equals(args[1]), "the transport is %s in place of %s", transport, args[1]);
        Campaign campaign = new Campaign(mpi.world().size(), Long.parseLong(args[2]), Integer.parseInt(args[3]));
        List<Program> programs = campaign.generate();
        run(args[0] + ", package mpi", programs, mpi, new MpiComm(MPI.COMM_WORLD), new CompletableFuture<>());
        run(args[0] + ", io.jmpi", programs, mpi, new JmpiComm(mpi.world()), new CompletableFuture<>());
        MPI.detachBuffer();
        MPI.Finalize();
    }

    static String commandFor(long seed, int ranks) {
        return "bin/test -Dtest=RandomProgramTest -Dsurefire.failIfNoSpecifiedTests=false -D" + SEED_PROPERTY + "="
                + seed + " -D" + RANKS_PROPERTY + "=" + ranks;
    }

    /** Runs through {@code io.jmpi}. The package {@code mpi} allows only one rank in a process. */
    void runAsThreads(Network network) {
        runAsThreads(network, generate(), UnaryOperator.identity());
    }

    /** Runs programs of one size. Each rank makes its calls through what {@code decorator} makes of its world. */
    static void runAsThreads(Network network, List<Program> programs, UnaryOperator<Comm> decorator) {
        int ranks = programs.getFirst().ranks();
        CompletableFuture<String> report = new CompletableFuture<>();
        CompletableFuture<Void> job = CompletableFuture.runAsync(
                () -> network.run(
                        ranks,
                        mpi -> run(network.name(), programs, mpi, decorator.apply(new JmpiComm(mpi.world())), report)),
                Thread.ofPlatform().daemon()::start);
        CompletableFuture.anyOf(job, report).exceptionally(_ -> null).join();
        if (report.isDone()) {
            // The job has been aborted, but a rank that hangs may not notice.
            job.exceptionally(_ -> null)
                    .completeOnTimeout(null, ABORT_SECONDS, TimeUnit.SECONDS)
                    .join();
            throw new AssertionError(report.join());
        }
        job.join();
    }

    /** Runs through both APIs, in processes that have simulated devices. */
    void runAsProcesses(Network network, Duration deadline) {
        Jmpirun.of("-n", Integer.toString(ranks))
                .args(network.options())
                // A short run ends before the optimizing compiler has paid for itself.
                .args("-XX:TieredStopAtLevel=" + (Network.FULL ? 4 : 1))
                .program(
                        Campaign.class,
                        network.name(),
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

    private List<Program> generate() {
        return LongStream.range(firstSeed, firstSeed + programs)
                .mapToObj(seed -> Generator.generate(seed, ranks))
                .toList();
    }

    private static void run(
            String setting, List<Program> programs, Mpi mpi, Comm world, CompletableFuture<String> report) {
        try (Supervisor supervisor = new Supervisor(mpi, setting, report);
                Runner runner = new Runner(mpi, world, supervisor)) {
            programs.forEach(runner::run);
        }
    }
}
