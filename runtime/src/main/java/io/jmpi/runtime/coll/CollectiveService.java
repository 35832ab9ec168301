package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.PeerFailedException;
import io.jmpi.RevokedException;
import io.jmpi.mtl.Absence;
import io.jmpi.mtl.Composite;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Outcome;
import io.jmpi.mtl.Service;
import io.jmpi.runtime.rank.Rank;
import io.jmpi.runtime.rank.Waiter;
import java.util.ArrayDeque;

/**
 * Advances a rank's nonblocking collectives inside its engine's progress. Only so many of one communicator run at once,
 * which bounds their scratch memory and the cost of a poll. That cannot deadlock, because all ranks start them in one
 * order.
 */
public final class CollectiveService implements Service {
    private static final int MAX_RUNNING = 16;

    private final Engine engine;
    private final ArrayDeque<Job> running = new ArrayDeque<>();
    private boolean polling;
    private boolean stopped;
    private long lastLook;

    /** A collective and its request. */
    static final class Job {
        final Conductor conductor;
        final Execution execution;
        final Composite request;
        long positionAtLastLook = -1;
        long doomedNanos;

        Job(Conductor conductor, Execution execution) {
            this.conductor = conductor;
            this.execution = execution;
            this.request = new Composite(
                    conductor.rank.rank(),
                    execution.sequence(),
                    execution.call.isConfined(),
                    Signature.describer(execution.call.signature));
        }
    }

    public CollectiveService(Rank rank) {
        this.engine = rank.engine();
    }

    Composite start(Conductor conductor, Execution execution) {
        Job job = new Job(conductor, execution);
        conductor.retain();
        engine.lock();
        try {
            conductor.agreement.history.keep(execution.sequence(), execution.turn());
            if (conductor.running == MAX_RUNNING) {
                conductor.queued.add(job);
            } else {
                conductor.running++;
                running.addFirst(job);
                serve(1, false);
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
        long now = System.nanoTime();
        boolean look = now - lastLook >= Waiter.SLICE_NANOS;
        lastLook = look ? now : lastLook;
        return serve(running.size(), look);
    }

    @Override
    public long longestSleepNanos() {
        return Long.MAX_VALUE;
    }

    /** Its messages are nonblocking operations, for which the engine sees to background progress. */
    @Override
    public boolean isInDemand() {
        return false;
    }

    @Override
    public void onDeparture(int peer, String cause) {
        lastLook = System.nanoTime() - Waiter.SLICE_NANOS;
    }

    @Override
    public void onStop(String cause) {
        stopped = true;
        if (!polling) {
            serve(0, true);
        }
    }

    /** Serves the first jobs. If the engine has stopped, as it may within a job's own step, this ends them all. */
    private int serve(int count, boolean look) {
        polling = true;
        try {
            int work = 0;
            for (int left = count; (left > 0 || stopped) && !running.isEmpty(); left--) {
                work += serve(running.remove(), look || stopped) ? 1 : 0;
            }
            return work;
        } finally {
            polling = false;
        }
    }

    /** Advances a job, puts it back unless it is over, and returns whether it got further. */
    private boolean serve(Job job, boolean look) {
        Execution execution = job.execution;
        long before = execution.position();
        if (look) {
            look(job);
        }
        // Giving up touches no buffer, so any thread can do that.
        if ((job.request.canTouchMemory() || execution.failure() != null) && execution.advance()) {
            end(job);
            return true;
        }
        running.add(job);
        return execution.position() != before;
    }

    /** Does for a job that stands still what a blocking call does in a long wait. */
    private static void look(Job job) {
        Execution execution = job.execution;
        boolean stuck = execution.position() == job.positionAtLastLook || !job.conductor.engine.isHealthy();
        job.positionAtLastLook = execution.position();
        try {
            Absence absence = stuck && execution.failure() == null ? execution.look() : null;
            job.doomedNanos = absence == null ? 0 : job.doomedNanos + Waiter.SLICE_NANOS;
            if (absence != null && job.doomedNanos > Waiter.LEFT_GRACE_NANOS) {
                execution.abandon(job.conductor.waiter.explain(absence, execution.call.describe()));
            }
        } catch (MpiException impossible) {
            execution.abandon(impossible);
        }
    }

    private void end(Job job) {
        RuntimeException failure = job.execution.failure();
        job.execution.release();
        job.conductor.agreement.history.forget(job.execution.sequence());
        if (failure == null) {
            job.request.end();
        } else {
            job.request.end(outcomeOf(failure), failure);
        }
        Job successor = job.conductor.queued.poll();
        if (successor == null) {
            job.conductor.running--;
        } else {
            running.add(successor);
        }
        job.conductor.release();
    }

    private static Outcome outcomeOf(RuntimeException failure) {
        return switch (failure) {
            case PeerFailedException _ -> Outcome.PEER_FAILED;
            case RevokedException _ -> Outcome.REVOKED;
            default -> Outcome.TRANSFER_FAILED;
        };
    }
}
