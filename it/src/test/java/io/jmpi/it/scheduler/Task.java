package io.jmpi.it.scheduler;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.launch.Stuck;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** The program that the schedulers start. Its arguments are a scenario, and the rank that the scenario befalls. */
final class Task {

    private Task() {}

    /** What follows a launcher's own options. */
    static String[] command(String scenario, int chosen) {
        return new String[] {
            Jmpirun.JAVA,
            "--enable-native-access=ALL-UNNAMED",
            "-Xmx128m",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-cp",
            System.getProperty("java.class.path"),
            Task.class.getName(),
            scenario,
            Integer.toString(chosen)
        };
    }

    public static void main(String[] args) throws Exception {
        String scenario = args[0];
        int chosen = Integer.parseInt(args[1]);
        switch (scenario) {
            case "unclosed" -> leaveUnclosed(chosen);
            case "hook" -> closeInAShutdownHook();
            case "throw-at-close" -> throwOnTheClosingThread(chosen);
            case "stuck" -> Stuck.waitAndSaySo(Mpi.init());
            default -> sumOrMisbehave(scenario, chosen);
        }
    }

    /** The chosen rank returns from main at once, while the others have work left. With -1, all do. */
    private static void leaveUnclosed(int chosen) throws InterruptedException {
        Communicator world = Mpi.init().world();
        world.barrier();
        if (chosen >= 0 && world.rank() != chosen) {
            Thread.sleep(Duration.ofDays(1));
        }
    }

    private static void closeInAShutdownHook() {
        Mpi mpi = Mpi.init();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try (mpi) {
                LockSupport.parkNanos(Duration.ofMillis(500).toNanos());
                int[] sum = {mpi.world().rank()};
                mpi.world().allReduce(MpiBuffer.of(sum), Op.SUM);
                System.out.println("rank " + mpi.world().rank() + " of 4 has " + sum[0]);
            }
        }));
    }

    /** All ranks leave in good order, so the exception alone can make the job fail. */
    private static void throwOnTheClosingThread(int chosen) {
        Mpi mpi = Mpi.init();
        Thread.ofPlatform().start(() -> {
            int rank = mpi.world().rank();
            mpi.close();
            if (rank == chosen) {
                throw new IllegalStateException("out of luck");
            }
        });
    }

    private static void sumOrMisbehave(String scenario, int chosen) throws Exception {
        try (Mpi mpi = Mpi.init()) {
            Communicator world = mpi.world();
            int[] sum = {world.rank()};
            world.allReduce(MpiBuffer.of(sum), Op.SUM);
            if (scenario.equals("sum")) {
                outlast(world, chosen);
                System.out.println("rank " + world.rank() + " of " + world.size() + " has " + sum[0]);
            } else {
                world.barrier();
                if (world.rank() == chosen) {
                    misbehave(mpi, scenario);
                }
                // No call of jmpi's can throw here, so only the end of the job ends this rank.
                Thread.sleep(Duration.ofDays(1));
            }
        }
        try {
            Mpi.init().close();
            throw new AssertionError("joined twice");
        } catch (IllegalStateException expected) {
            System.exit(0);
        }
    }

    /** Lets {@code first} close and exit, and then stays long enough to be ended if that has ended the job. */
    private static void outlast(Communicator world, int first) throws InterruptedException {
        if (first >= 0 && world.rank() != first) {
            Thread.sleep(Duration.ofSeconds(2));
        }
    }

    private static void misbehave(Mpi mpi, String scenario) throws IOException {
        switch (scenario) {
            case "abort" -> mpi.abort(7, "out of luck");
            case "throw" -> throw new IllegalStateException("out of luck");
            case "exit" -> System.exit(0);
            default ->
                new ProcessBuilder(
                                "sh",
                                "-c",
                                "kill -s " + scenario + " "
                                        + ProcessHandle.current().pid())
                        .start();
        }
    }
}
