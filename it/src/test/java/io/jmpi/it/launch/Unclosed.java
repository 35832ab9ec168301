package io.jmpi.it.launch;

import io.jmpi.Mpi;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import mpi.MPI;

/** Programs whose {@code main} ends while its Mpi is open. The first argument names one. */
public final class Unclosed {
    /** Longer than a rank may be unused before it is failed. */
    private static final Duration QUIET_TIME = Duration.ofSeconds(4);

    private Unclosed() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "idle-pool" -> forgetToFinalize();
            case "sleeping-daemon" -> {
                Thread.ofPlatform().daemon().start(Plain::sleepForGood);
                forgetToFinalize();
            }
            case "opened-in-pool" -> forgetToCloseInAPool();
            case "busy-pool" -> forgetToClose();
            case "hand-over" -> handOver();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    private static void forgetToFinalize() throws Exception {
        MPI.Init(new String[0]);
        Executors.newFixedThreadPool(2).submit(() -> {}).get();
        if (MPI.COMM_WORLD.getRank() == 0) {
            MPI.Finalize();
        }
    }

    private static void forgetToClose() {
        Mpi mpi = Mpi.init();
        Executors.newFixedThreadPool(2).execute(Plain::sleepForGood);
        if (mpi.world().rank() == 0) {
            mpi.world().barrier();
        }
    }

    private static void forgetToCloseInAPool() {
        Thread main = Thread.currentThread();
        var _ = Executors.newFixedThreadPool(1).submit(() -> {
            main.join();
            forgetToFinalize();
            return null;
        });
    }

    /** Each rank hands its Mpi to another kind of thread, which leaves it alone for a while. */
    private static void handOver() throws Exception {
        Mpi mpi = Mpi.init();
        int rank = mpi.world().rank();
        if (rank == 0) {
            ScheduledExecutorService timer = Executors.newScheduledThreadPool(1);
            var _ = timer.schedule(
                    () -> finish(mpi, Duration.ZERO, timer), QUIET_TIME.toMillis(), TimeUnit.MILLISECONDS);
            return;
        }
        ExecutorService pool = Executors.newFixedThreadPool(
                1, Thread.ofPlatform().name("jmpi-worker").factory());
        pool.submit(() -> {}).get();
        Runnable rest = () -> finish(mpi, QUIET_TIME, pool);
        if (rank == 1) {
            pool.execute(rest);
        } else {
            Thread.ofVirtual().start(rest);
        }
    }

    private static void finish(Mpi mpi, Duration pause, ExecutorService pool) {
        try (mpi) {
            Thread.sleep(pause);
            mpi.world().barrier();
            System.out.println("done");
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        } finally {
            pool.shutdown();
        }
    }
}
