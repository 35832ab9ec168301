package io.jmpi.it.launch;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import java.io.IOException;
import java.util.concurrent.Executors;

/** Programs that join a job. The first argument names one. In those that go wrong, rank 1 is to blame. */
public final class Ranks {
    private static final boolean GUILTY = "1".equals(System.getenv("JMPI_RANK"));

    private Ranks() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "sum" -> sum();
            case "wait" -> waitForGood();
            case "init-twice" -> initTwice();
            case "worker" -> work(Integer.parseInt(args[1]), args[2]);
            default -> goWrong(args[0]);
        }
    }

    private static int sumOfRanks(Communicator world) {
        int[] sum = {world.rank()};
        world.allReduce(MpiBuffer.of(sum), Op.SUM);
        return sum[0];
    }

    private static void sum() {
        try (Mpi mpi = Mpi.init()) {
            int sum = sumOfRanks(mpi.world());
            if (mpi.world().rank() == 0) {
                System.out.println(
                        "sum " + sum + " over " + mpi.transportTo(mpi.world().size() - 1));
            }
        }
    }

    private static void waitForGood() {
        try (Mpi mpi = Mpi.init()) {
            mpi.world().barrier();
            System.out.println("ready " + System.getenv("JMPI_TICKET"));
            mpi.world().recv(MpiBuffer.of(new int[1]), Communicator.ANY_SOURCE, 0);
        }
    }

    private static void initTwice() {
        Mpi.init().close();
        Mpi.init().close();
    }

    private static void goWrong(String how) throws IOException {
        if (GUILTY && how.equals("throw-before-init")) {
            throw new IllegalStateException("planted");
        }
        if (GUILTY && how.equals("never-join")) {
            return;
        }
        try (Mpi mpi = Mpi.init()) {
            mpi.world().barrier();
            if (GUILTY) {
                misbehave(mpi, how);
            } else {
                mpi.world().barrier();
            }
        }
        if (GUILTY && how.equals("stay-after-close")) {
            Plain.sleepForGood();
        }
    }

    private static void misbehave(Mpi mpi, String how) throws IOException {
        switch (how) {
            case "throw-beside-pool" -> {
                Executors.newFixedThreadPool(1).execute(() -> {});
                throw new IllegalStateException("planted");
            }
            case "die" -> {
                new ProcessBuilder("sh", "-c", "kill -s KILL $PPID").start();
                Plain.sleepForGood();
            }
            case "abort" -> mpi.abort(42, "planted");
            case "exit-0" -> System.exit(0);
            case "exit-3" -> System.exit(3);
            case "stay-after-close" -> {}
            default -> throw new IllegalArgumentException(how);
        }
    }

    /** A worker of a driver that has no launcher. It reports a failure and lives on. */
    private static void work(int rank, String task) throws IOException {
        try (Mpi mpi = Mpi.join(new String(System.in.readAllBytes()), rank)) {
            System.out.println("sum " + sumOfRanks(mpi.world()));
            switch (task) {
                case "finish" -> {}
                case "abort" -> mpi.abort(9, "planted");
                default -> {
                    while (true) {
                        sumOfRanks(mpi.world());
                    }
                }
            }
        } catch (MpiException e) {
            System.out.println("caught " + e);
        }
        System.out.println("alive");
    }
}
