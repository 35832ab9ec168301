package io.jmpi;

import io.jmpi.runtime.bootstrap.Membership;
import io.jmpi.runtime.bootstrap.Memberships;
import io.jmpi.runtime.settings.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** One run of {@link Mpi#runThreads}. */
final class ThreadRanks {
    private final Settings settings;
    private final Mpi.RankBody body;
    private final Queue<Failure> failures = new ConcurrentLinkedQueue<>();

    private record Failure(int rank, Throwable thrown) {}

    ThreadRanks(Settings settings, Mpi.RankBody body) {
        this.settings = settings;
        this.body = body;
    }

    void run(int size) {
        if (size < 1) {
            throw new IllegalArgumentException("a job cannot have " + size + " ranks; give 1 or more");
        }
        List<Thread> threads = new ArrayList<>();
        for (Membership membership : Memberships.forThreads(size)) {
            threads.add(Thread.ofPlatform()
                    .name("jmpi-rank-" + membership.rank())
                    .daemon()
                    .start(() -> runRank(membership)));
        }
        boolean interrupted = joinAll(threads);
        if (interrupted) {
            Thread.currentThread().interrupt();
            throw new MpiException("runThreads was interrupted", new InterruptedException());
        }
        if (!failures.isEmpty()) {
            rethrow();
        }
    }

    private void runRank(Membership membership) {
        Mpi mpi = null;
        try {
            mpi = new Mpi(membership, settings);
            body.run(mpi);
            mpi.close();
        } catch (Throwable thrown) {
            // Recorded before the others hear of it, so that the cause comes before its consequences.
            failures.add(new Failure(membership.rank(), thrown));
            if (mpi != null) {
                mpi.fail(thrown);
            }
        }
    }

    /** Passes an interrupt on to the ranks, and returns whether there was one. */
    private static boolean joinAll(List<Thread> threads) {
        boolean interrupted = false;
        for (Thread thread : threads) {
            while (thread.isAlive()) {
                try {
                    thread.join();
                } catch (InterruptedException e) {
                    interrupted = true;
                    threads.forEach(Thread::interrupt);
                }
            }
        }
        return interrupted;
    }

    private void rethrow() {
        Failure first = failures.remove();
        Throwable result = first.thrown instanceof RuntimeException || first.thrown instanceof Error
                ? first.thrown
                : new MpiException("rank " + first.rank + " threw " + first.thrown, first.thrown);
        for (Failure later : failures) {
            if (!later.thrown.equals(result)) {
                result.addSuppressed(later.thrown);
            }
        }
        if (result instanceof Error error) {
            throw error;
        }
        throw (RuntimeException) result;
    }
}
