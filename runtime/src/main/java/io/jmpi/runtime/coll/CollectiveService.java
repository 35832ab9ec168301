package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.PeerFailedException;
import io.jmpi.RevokedException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.progress.ProgressCallback;
import io.jmpi.runtime.comm.RankContext;
import io.jmpi.runtime.comm.Waiter;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Advances a rank's nonblocking collectives inside its engine's progress. Only so many of one communicator run at once,
 * which bounds their scratch memory. That cannot deadlock, because all ranks start them in one order.
 *
 * <p>A poll touches only the collectives whose awaited message has ended. Besides that, a fixed number of them are
 * inspected in turn every 100 ms, to find those that can never finish.
 */
public final class CollectiveService implements ProgressCallback {
    private static final int MAX_RUNNING = 16;
    private static final int INSPECTIONS_PER_SLICE = 512;

    private final Engine engine;

    /** In the order in which they will be inspected. */
    private final LinkedHashSet<Job> running = new LinkedHashSet<>();

    private final ArrayDeque<Job> ready = new ArrayDeque<>();

    /** Jobs that are ready, but whose buffers are confined to a thread other than the one that found them so. */
    private final Map<Thread, Set<Job>> readyForOwner = new HashMap<>();

    private boolean polling;
    private boolean stopped;
    private long lastInspection;

    /** A collective and its request. Used under the engine's lock. */
    final class Job {
        private final CollModule conductor;
        private final ScheduleExecutor execution;
        private final CollRequest request;
        private final Thread starter = Thread.currentThread();
        private boolean enqueued;
        private boolean needsCheck;
        private long positionAtLastInspection = -1;

        /** When it was first seen to wait for a rank that has left, by {@link System#nanoTime}. */
        private @Nullable Long doomedSince;

        private Job(CollModule conductor, ScheduleExecutor execution) {
            this.conductor = conductor;
            this.execution = execution;
            this.request = new CollRequest(
                    conductor.rank.rank(),
                    execution.sequence(),
                    execution.call.isConfined(),
                    CallSignature.describer(execution.call.signature));
        }

        /** Has the next poll check whether the collective can still finish. */
        void checkSoon() {
            needsCheck = true;
            makeReady();
        }

        private void makeReady() {
            if (!enqueued && !request.isDone()) {
                ready.add(this);
                enqueued = true;
            }
        }
    }

    public CollectiveService(RankContext rank) {
        this.engine = rank.engine();
    }

    CollRequest start(CollModule conductor, ScheduleExecutor execution) {
        Job job = new Job(conductor, execution);
        conductor.retain();
        engine.lock();
        try {
            conductor.agreement.history.keep(execution.sequence(), execution.turn());
            if (conductor.running.size() == MAX_RUNNING && !stopped) {
                conductor.queued.add(job);
            } else {
                admit(job);
                serveAtOnce(job);
            }
            return job.request;
        } finally {
            engine.unlock();
        }
    }

    @Override
    public int poll() {
        if (polling || running.isEmpty()) {
            return 0;
        }
        polling = true;
        try {
            inspectIfDue();
            Set<Job> own = readyForOwner.isEmpty() ? null : readyForOwner.remove(Thread.currentThread());
            if (own != null) {
                own.forEach(Job::makeReady);
            }
            int work = 0;
            for (int left = ready.size(); left > 0 && !ready.isEmpty(); left--) {
                Job job = ready.remove();
                job.enqueued = false;
                work += serve(job) ? 1 : 0;
            }
            return work;
        } finally {
            endPolling();
        }
    }

    @Override
    public long longestSleepNanos() {
        return ready.isEmpty() ? Long.MAX_VALUE : 0;
    }

    /** Its messages are nonblocking operations, for which the engine sees to background progress. */
    @Override
    public boolean isInDemand() {
        return false;
    }

    @Override
    public void onDeparture(int peer, String cause) {
        Failure absence = engine.failureOf(peer);
        if (absence != null && absence.status() == CompletionStatus.PEER_FAILED) {
            running.forEach(Job::checkSoon);
        }
    }

    @Override
    public void onStop(String cause) {
        stopped = true;
        if (!polling) {
            endPolling();
        }
    }

    private void admit(Job job) {
        running.add(job);
        job.conductor.running.add(job);
    }

    private void serveAtOnce(Job job) {
        polling = true;
        try {
            serve(job);
        } finally {
            endPolling();
        }
    }

    /** If the engine has stopped, as it may within a job's own step, this ends all jobs. */
    private void endPolling() {
        polling = false;
        while (stopped && !running.isEmpty()) {
            Job job = running.getFirst();
            check(job, false);
            end(job);
        }
    }

    /** Advances a job, arranges for its next turn unless it is over, and returns whether it got further. */
    private boolean serve(Job job) {
        if (job.request.isDone()) {
            return false;
        }
        if (job.needsCheck) {
            job.needsCheck = false;
            check(job, false);
        }
        ScheduleExecutor execution = job.execution;
        // Giving up touches no buffer, so any thread can do that.
        if (!job.request.canTouchMemory() && execution.failure() == null) {
            readyForOwner
                    .computeIfAbsent(job.starter, _ -> new LinkedHashSet<>())
                    .add(job);
            return false;
        }
        long before = execution.position();
        if (execution.advance()) {
            end(job);
            return true;
        }
        Operation blocker = execution.blocker();
        if (blocker == null) {
            job.makeReady();
        } else {
            blocker.whenDone(job::makeReady);
        }
        return execution.position() != before;
    }

    private void inspectIfDue() {
        long now = System.nanoTime();
        if (now - lastInspection < Waiter.SLICE_NANOS) {
            return;
        }
        lastInspection = now;
        for (int left = Math.min(running.size(), INSPECTIONS_PER_SLICE); left > 0; left--) {
            Job job = running.getFirst();
            running.addLast(job);
            long position = job.execution.position();
            if (position == job.positionAtLastInspection) {
                check(job, true);
            }
            job.positionAtLastInspection = position;
        }
    }

    /** Does for a job what a blocking call does in a long wait, and abandons the job if it cannot finish. */
    private static void check(Job job, boolean tellsPeer) {
        ScheduleExecutor execution = job.execution;
        if (execution.failure() != null) {
            return;
        }
        try {
            Failure absence = tellsPeer ? execution.look() : execution.checkPossible();
            if (absence == null) {
                job.doomedSince = null;
            } else if (job.doomedSince == null) {
                job.doomedSince = System.nanoTime();
            } else if (System.nanoTime() - job.doomedSince > Waiter.LEFT_GRACE_NANOS) {
                throw job.conductor.waiter.explain(absence, execution.call.describe());
            }
        } catch (MpiException impossible) {
            execution.abandon(impossible);
            job.makeReady();
        }
    }

    /** Whatever allocates comes first, so that {@link #onStop} can be repeated if the heap was full. */
    private void end(Job job) {
        CollModule conductor = job.conductor;
        RuntimeException failure = job.execution.failure();
        CompletionStatus outcome = failure == null ? CompletionStatus.DONE : outcomeOf(failure);
        if (failure != null) {
            job.request.whenFailureIsRead(conductor.agreement::noteReportedError);
        }
        readyForOwner.computeIfPresent(job.starter, (_, jobs) -> jobs.remove(job) && jobs.isEmpty() ? null : jobs);
        conductor.agreement.history.forget(job.execution.sequence());
        Job successor = conductor.queued.peek();
        if (successor != null) {
            admit(successor);
            successor.makeReady();
            conductor.queued.remove();
        }

        running.remove(job);
        conductor.running.remove(job);
        if (running.isEmpty()) {
            // Jobs that have ended may be left in it, with their buffers.
            ready.clear();
        }
        job.execution.release();
        if (failure == null) {
            job.request.end();
        } else {
            job.request.end(outcome, failure);
        }
        conductor.release();
    }

    private static CompletionStatus outcomeOf(RuntimeException failure) {
        return switch (failure) {
            case PeerFailedException _ -> CompletionStatus.PEER_FAILED;
            case RevokedException _ -> CompletionStatus.REVOKED;
            default -> CompletionStatus.TRANSFER_FAILED;
        };
    }
}
