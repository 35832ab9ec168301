package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.runtime.bootstrap.protocol.Aborts;
import io.jmpi.runtime.bootstrap.server.Supervisor;
import java.util.concurrent.Semaphore;

/** Rank 0's watch over another launcher's job, which the first failure ends. Thread-safe. */
final class AbortMonitor implements Supervisor {
    private final int size;
    private final JobAborter ending;
    private final Semaphore departures = new Semaphore(0);

    AbortMonitor(int size, JobAborter ending) {
        this.size = size;
        this.ending = ending;
    }

    /** Waits until every rank has left. If one fails instead, the process ends meanwhile. Called once. */
    void awaitDepartures() {
        departures.acquireUninterruptibly(size);
    }

    @Override
    public void joined(int rank) {}

    @Override
    public void left(int rank) {
        departures.release();
    }

    @Override
    public void failed(int rank, String cause) {
        ending.now(JobAborter.FAILURE, "rank " + rank + " failed: " + cause);
    }

    @Override
    public void disconnected(int rank) {
        failed(rank, "its process ended or lost its connection before it closed Mpi");
    }

    @Override
    public void coordinatorFailed(String cause) {
        ending.now(JobAborter.FAILURE, "rank 0 failed: " + cause);
    }

    /** That rank is about to tell the launcher itself. */
    @Override
    public void aborted(int rank, int exitCode, String reason) {
        ending.soon(exitCode, Aborts.describe("rank " + rank, exitCode, reason));
    }
}
