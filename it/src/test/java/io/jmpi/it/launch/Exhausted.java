package io.jmpi.it.launch;

import io.jmpi.Mpi;
import io.jmpi.Rendezvous;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Programs that run out of heap or of threads. The first argument names one. */
public final class Exhausted {
    private static Object[] ballast;

    private Exhausted() {}

    public static void main(String[] args) throws Exception {
        if (args[0].equals("heap")) {
            holdAFullHeap();
        } else {
            allowOneMoreThreadEachTime();
        }
    }

    private static void holdAFullHeap() {
        try (Mpi mpi = Mpi.init()) {
            mpi.world().barrier();
            if (mpi.world().rank() == 1) {
                long end = System.nanoTime() + Duration.ofSeconds(5).toNanos();
                LockSupport.parkNanos(1);
                fillHeap();
                while (System.nanoTime() < end) {
                    LockSupport.parkNanos(end - System.nanoTime());
                }
                ballast = null;
            }
            mpi.world().barrier();
        }
    }

    private static void fillHeap() {
        for (int size = 1 << 18; size > 0; ) {
            try {
                Object[] next = new Object[size];
                next[0] = ballast;
                ballast = next;
            } catch (OutOfMemoryError full) {
                size /= 2;
            }
        }
    }

    /** Starts two jobs again and again, so that each of jmpi's threads is in turn the one that cannot start. */
    private static void allowOneMoreThreadEachTime() throws Exception {
        Deque<Thread> spare = new ArrayDeque<>();
        try {
            while (spare.size() < 1000) {
                spare.add(Thread.ofPlatform().daemon().start(Exhausted::parkUntilInterrupted));
            }
            throw new IllegalStateException("there is no limit on threads");
        } catch (OutOfMemoryError atTheLimit) {
            // From here on, each thread that ends makes room for one of jmpi's.
        }

        long threads = countThreads();
        List<Runnable> jobs = new ArrayList<>(
                List.of(() -> Mpi.runThreads(2, mpi -> mpi.world().barrier()), Exhausted::joinARendezvous));
        while (!jobs.isEmpty()) {
            jobs.removeIf(Exhausted::succeeds);
            spare.pop().interrupt();
            threads--;
            while (countThreads() > threads) {
                Thread.sleep(5);
            }
        }
    }

    private static boolean succeeds(Runnable job) {
        try {
            job.run();
            System.out.println("result: success");
            return true;
        } catch (RuntimeException | Error e) {
            System.out.println("result: " + e);
            return false;
        }
    }

    private static void joinARendezvous() {
        try (Rendezvous rendezvous = Rendezvous.open(1);
                Mpi mpi = Mpi.join(rendezvous.ticket(), 0)) {
            mpi.world().agree(true);
        }
    }

    private static long countThreads() throws Exception {
        try (var tasks = Files.list(Path.of("/proc/self/task"))) {
            return tasks.count();
        }
    }

    private static void parkUntilInterrupted() {
        while (!Thread.interrupted()) {
            LockSupport.park();
        }
    }
}
