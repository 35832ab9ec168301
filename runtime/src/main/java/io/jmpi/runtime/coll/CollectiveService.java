package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.mtl.progress.ProgressCallback;
import io.jmpi.runtime.comm.RankContext;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.sys.DontInline;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Advances a rank's nonblocking collectives inside its engine's progress. Only so many of one communicator run at once,
 * which bounds their scratch memory. That cannot deadlock, because all ranks start them in one order.
 *
 * <p>A poll advances only the collectives whose awaited message or condition is done. Besides that, a fixed number of
 * them are inspected, round-robin, every 100 ms, to find those that can never finish.
 */
final class CollectiveService implements ProgressCallback {
    private static final int MAX_RUNNING = 16;
    private static final int INSPECTIONS_PER_SLICE = 512;

    /** The longest sleep while a collective waits for a condition whose change wakes no thread. */
    private static final long CONDITION_POLL_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private final Engine engine;
    private final boolean background;

    /** In the order in which they will be inspected. */
    private final LinkedHashSet<ActiveColl> running = new LinkedHashSet<>();

    private final ArrayDeque<ActiveColl> ready = new ArrayDeque<>();

    /** Collectives that are ready, but whose buffers are confined to a thread other than the one that found them so. */
    private final Map<Thread, Set<ActiveColl>> readyForOwner = new HashMap<>();

    /** Collectives that wait for something other than a message, which each poll has to ask. */
    private final Set<ActiveColl> polled = new LinkedHashSet<>();

    private volatile boolean inDemand;
    private boolean polling;
    private boolean stopped;
    private long lastInspection;

    /** A collective and its request. Used under the engine's lock. */
    final class ActiveColl implements Runnable {
        private final CollRun run;
        private final CollRequest request;
        private final Thread starter = Thread.currentThread();
        private boolean enqueued;
        private boolean needsCheck;
        private long positionAtLastInspection = -1;

        /** When it was first seen to wait for a rank that has left, by {@link System#nanoTime}. */
        private @Nullable Long peerLeftSince;

        private ActiveColl(CollRun run) {
            this.run = run;
            this.request = new CollRequest(run);
            run.onResume = this;
        }

        /** Goes on after work that ran without the lock. */
        @Override
        public void run() {
            serveAtOnce(this);
        }

        /** Has the next poll check whether the collective can still finish. */
        void checkSoon() {
            needsCheck = true;
            makeReady();
        }

        private void makeReadyIfUnblocked() {
            if (!run.isBlocked()) {
                makeReady();
            }
        }

        private void makeReady() {
            if (!enqueued && !request.isDone()) {
                ready.add(this);
                enqueued = true;
            }
        }
    }

    CollectiveService(RankContext rank) {
        this.engine = rank.engine();
        this.background = rank.hasBackgroundProgress();
    }

    @DontInline
    CollRequest start(CollRun run) {
        CollModule comm = run.comm;
        ActiveColl coll = new ActiveColl(run);
        comm.retain();
        try (var _ = engine.hold()) {
            comm.detector.history.keep(run.number(), run.id());
            if (comm.running.size() == MAX_RUNNING && !stopped) {
                comm.queued.add(coll);
            } else {
                admit(coll);
                serveAtOnce(coll);
            }
            return coll.request;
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
            Set<ActiveColl> own = readyForOwner.isEmpty() ? null : readyForOwner.remove(Thread.currentThread());
            if (own != null) {
                own.forEach(ActiveColl::makeReady);
            }
            if (!polled.isEmpty()) {
                polled.forEach(ActiveColl::makeReadyIfUnblocked);
            }
            int work = 0;
            for (int left = ready.size(); left > 0 && !ready.isEmpty(); left--) {
                ActiveColl coll = ready.remove();
                coll.enqueued = false;
                work += serve(coll) ? 1 : 0;
            }
            return work;
        } finally {
            endPolling();
        }
    }

    @Override
    public long longestSleepNanos() {
        if (!ready.isEmpty()) {
            return 0;
        }
        long nanos = Long.MAX_VALUE;
        for (ActiveColl coll : polled) {
            Awaitable awaited = coll.run.awaited();
            if (awaited == null || !awaited.requestDoorbell()) {
                nanos = CONDITION_POLL_NANOS;
            } else if (awaited.isDone()) {
                return 0;
            }
        }
        return nanos;
    }

    /** The engine itself sees to the background progress of messages, but knows nothing of other conditions. */
    @Override
    public boolean isInDemand() {
        return inDemand;
    }

    @Override
    public void onDeparture(int peer, String cause) {
        Failure departure = engine.failureOf(peer);
        if (departure != null && departure.status() == CompletionStatus.PEER_FAILED) {
            running.forEach(ActiveColl::checkSoon);
        }
    }

    /** The engine cuts off messages itself. An executor that waits for something else may have work on a device. */
    @Override
    public boolean tryCutOff() {
        if (polled.isEmpty()) {
            return true;
        }
        boolean idle = true;
        for (ActiveColl coll : polled) {
            // The run gets its failure in onStop, since the engine does not report that it has stopped until then.
            coll.run.executor.cancel();
            idle &= coll.run.executor.drain() || coll.run.executor.awaited() instanceof Operation;
        }
        return idle;
    }

    @Override
    public void onStop(String cause) {
        stopped = true;
        if (!polling) {
            endPolling();
        }
    }

    private void admit(ActiveColl coll) {
        running.add(coll);
        coll.run.comm.running.add(coll);
    }

    private void serveAtOnce(ActiveColl coll) {
        polling = true;
        try {
            serve(coll);
        } finally {
            endPolling();
        }
    }

    /** If the engine has stopped, as it may within a collective's own step, this ends all that are not suspended. */
    private void endPolling() {
        polling = false;
        if (background && inDemand == polled.isEmpty()) {
            inDemand = !polled.isEmpty();
        }
        // A collective that ends lets a queued one run. One that is suspended comes back here when it resumes.
        for (int suspended = 0; stopped && running.size() > suspended; ) {
            ActiveColl coll = running.getFirst();
            check(coll, false);
            if (coll.run.isSuspended()) {
                running.addLast(coll);
                suspended++;
            } else {
                end(coll);
            }
        }
    }

    /** Advances a collective, arranges its next step unless it is over, and returns whether it got further. */
    @DontInline
    private boolean serve(ActiveColl coll) {
        if (coll.request.isDone()) {
            return false;
        }
        if (coll.needsCheck) {
            coll.needsCheck = false;
            check(coll, false);
        }
        CollRun run = coll.run;
        if (run.isSuspended()) {
            return false;
        }
        polled.remove(coll);
        // Giving up touches no buffer, so any thread can do that.
        if (!coll.request.canTouchMemory() && run.failure() == null) {
            readyForOwner
                    .computeIfAbsent(coll.starter, _ -> new LinkedHashSet<>())
                    .add(coll);
            return false;
        }
        long before = run.executor.position();
        if (run.advance()) {
            end(coll);
            return true;
        }
        Awaitable awaited = run.awaited();
        if (run.isSuspended()) {
            return true;
        } else if (awaited == null || awaited.isDone()) {
            coll.makeReady();
        } else if (awaited instanceof Operation message) {
            message.whenDone(coll::makeReady);
        } else {
            polled.add(coll);
        }
        return run.executor.position() != before;
    }

    private void inspectIfDue() {
        long now = System.nanoTime();
        if (now - lastInspection < Waiter.SLICE_NANOS) {
            return;
        }
        lastInspection = now;
        for (int left = Math.min(running.size(), INSPECTIONS_PER_SLICE); left > 0; left--) {
            ActiveColl coll = running.getFirst();
            running.addLast(coll);
            long position = coll.run.executor.position();
            if (position == coll.positionAtLastInspection) {
                check(coll, true);
            }
            coll.positionAtLastInspection = position;
        }
    }

    /** Does for a collective what a blocking call does in a long wait, and abandons it if it cannot finish. */
    private static void check(ActiveColl coll, boolean tellsPeer) {
        CollRun run = coll.run;
        if (run.failure() != null) {
            return;
        }
        try {
            Failure departure = tellsPeer ? run.checkAndCompare() : run.check();
            if (departure == null) {
                coll.peerLeftSince = null;
            } else if (coll.peerLeftSince == null) {
                coll.peerLeftSince = System.nanoTime();
            } else if (System.nanoTime() - coll.peerLeftSince > Waiter.LEFT_GRACE_NANOS) {
                throw coll.run.comm.waiter.explain(departure, run.describe());
            }
        } catch (MpiException impossible) {
            run.abandon(impossible);
            coll.makeReady();
        }
    }

    /** Whatever allocates comes first, so that {@link #onStop} can be repeated if the heap was full. */
    private void end(ActiveColl coll) {
        CollModule comm = coll.run.comm;
        RuntimeException failure = coll.run.failure();
        readyForOwner.computeIfPresent(
                coll.starter, (_, colls) -> colls.remove(coll) && colls.isEmpty() ? null : colls);
        comm.detector.history.forget(coll.run.number());
        ActiveColl successor = comm.queued.peek();
        if (successor != null) {
            admit(successor);
            successor.makeReady();
            comm.queued.remove();
        }

        running.remove(coll);
        polled.remove(coll);
        comm.running.remove(coll);
        if (running.isEmpty()) {
            // Collectives that have ended may be left in it, with their buffers.
            ready.clear();
        }
        coll.run.release();
        coll.request.end(failure);
        comm.release();
    }
}
