package io.jmpi.launcher;

import io.jmpi.launcher.base.Crash;
import io.jmpi.launcher.base.JobResult;
import io.jmpi.runtime.bootstrap.server.Supervisor;
import java.time.Duration;
import java.util.BitSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a job is over and who is to blame, from what the coordinator and the processes report. Thread-safe.
 *
 * <p>The first firm cause wins. A broken connection, a reported failure or an exception about a peer only raises a
 * suspicion, since the exit or the stack trace that explains it is usually moments away. If none comes, it stands.
 */
final class JobMonitor implements Supervisor {
    private final int size;
    private final Duration patience;
    private final IntFunction<String> names;
    private final Consumer<String> trace;
    private final BitSet joined = new BitSet();
    private final BitSet left = new BitSet();
    private final BitSet failed = new BitSet();
    private final BitSet exited = new BitSet();
    private @Nullable JobResult verdict;
    private @Nullable Suspicion suspicion;

    private record Suspicion(int rank, JobResult verdict, boolean isEcho, long sinceNanos) {}

    /** A suspicion becomes the verdict after {@code patience}. {@code names} says what to call each rank. */
    JobMonitor(int size, Duration patience, IntFunction<String> names, Consumer<String> trace) {
        this.trace = trace;
        this.names = names;
        this.size = size;
        this.patience = patience;
    }

    @Override
    public synchronized void joined(int rank) {
        joined.set(rank);
        checkForDeserter();
    }

    @Override
    public synchronized void left(int rank) {
        left.set(rank);
    }

    @Override
    public synchronized void failed(int rank, String cause) {
        failed.set(rank);
        suspect(rank, JobResult.failure(names.apply(rank) + " failed: " + cause), false);
    }

    @Override
    public synchronized void disconnected(int rank) {
        if (!exited.get(rank)) {
            suspect(rank, JobResult.failure(names.apply(rank) + " lost its connection to jmpirun"), false);
        }
    }

    @Override
    public void aborted(int rank, int exitCode, String reason) {
        decide(JobResult.aborted(names.apply(rank), exitCode, reason));
    }

    @Override
    public void coordinatorFailed(String cause) {
        decide(JobResult.failure(cause));
    }

    @Override
    public void traced(String events) {
        trace.accept(events);
    }

    synchronized void exited(int rank, int status, @Nullable Crash crash) {
        exited.set(rank);
        if (crash != null && crash.blamesPeer()) {
            suspect(rank, JobResult.threw(names.apply(rank), crash), true);
        } else if (crash != null) {
            decide(JobResult.threw(names.apply(rank), crash));
        } else if (status != 0) {
            decide(JobResult.exited(names.apply(rank), status));
        } else if (joined.get(rank) && !left.get(rank) && !failed.get(rank)) {
            decide(JobResult.failure(names.apply(rank) + " exited without closing Mpi; open it in try-with-resources"));
        }
        checkForDeserter();
        if (exited.cardinality() == size) {
            decide(suspicion == null ? JobResult.SUCCESS : suspicion.verdict());
        }
    }

    /** Ends the job for this reason, unless it has ended for another. */
    synchronized void decide(JobResult reason) {
        if (verdict == null) {
            verdict = reason;
            notifyAll();
        }
    }

    synchronized boolean hasDecided() {
        return verdict != null;
    }

    synchronized JobResult await(@Nullable Duration timeout) throws InterruptedException {
        long start = System.nanoTime();
        while (verdict == null) {
            long now = System.nanoTime();
            long untilTimeout = timeout == null ? Long.MAX_VALUE : timeout.toNanos() - (now - start);
            long untilSure = suspicion == null ? Long.MAX_VALUE : patience.toNanos() - (now - suspicion.sinceNanos());
            if (suspicion != null && untilSure <= 0) {
                decide(suspicion.verdict());
            } else if (timeout != null && untilTimeout <= 0) {
                decide(JobResult.timedOut(timeout));
            } else {
                TimeUnit.NANOSECONDS.timedWait(this, Math.min(untilTimeout, untilSure));
            }
        }
        return verdict;
    }

    /** The first suspect stays the suspect, unless it has only blamed a peer. What is known about it may improve. */
    private void suspect(int rank, JobResult reason, boolean isEcho) {
        if (suspicion == null) {
            suspicion = new Suspicion(rank, reason, isEcho, System.nanoTime());
            notifyAll();
        } else if (suspicion.rank() == rank || (suspicion.isEcho() && !isEcho)) {
            suspicion = new Suspicion(rank, reason, isEcho, suspicion.sinceNanos());
        }
    }

    /** A program need not use jmpi at all, but once one rank joins, it waits for every other. */
    private void checkForDeserter() {
        BitSet deserters = (BitSet) exited.clone();
        deserters.andNot(joined);
        if (!joined.isEmpty() && !deserters.isEmpty()) {
            decide(JobResult.failure(names.apply(deserters.nextSetBit(0))
                    + " exited without calling Mpi.init(), where rank " + joined.nextSetBit(0) + " waits for it"));
        }
    }
}
