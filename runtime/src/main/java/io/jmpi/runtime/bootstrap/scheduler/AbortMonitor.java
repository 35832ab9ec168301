package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.runtime.bootstrap.protocol.Aborts;
import io.jmpi.runtime.bootstrap.server.Supervisor;
import java.util.concurrent.Semaphore;

/** Supervises another launcher's job from rank 0, and aborts it at the first failure. Thread-safe. */
final class AbortMonitor implements Supervisor {
    private final int size;
    private final JobAborter aborter;
    private final Semaphore departures = new Semaphore(0);

    AbortMonitor(int size, JobAborter aborter) {
        this.size = size;
        this.aborter = aborter;
    }

    /** Waits until every rank has left. If one fails instead, the process ends meanwhile. Called once. */
    void awaitDepartures() {
        departures.acquireUninterruptibly(size);
    }

    @Override
    public void left(int rank) {
        departures.release();
    }

    @Override
    public void failed(int rank, String cause) {
        aborter.now(JobAborter.FAILURE, "rank " + rank + " failed: " + cause);
    }

    @Override
    public void disconnected(int rank) {
        failed(rank, "its process ended or lost its connection before it closed Mpi");
    }

    @Override
    public void coordinatorFailed(String cause) {
        aborter.now(JobAborter.FAILURE, "rank 0 failed: " + cause);
    }

    /** That rank is about to tell the launcher itself. */
    @Override
    public void aborted(int rank, int exitCode, String reason) {
        aborter.soon(exitCode, Aborts.describe("rank " + rank, exitCode, reason));
    }
}
