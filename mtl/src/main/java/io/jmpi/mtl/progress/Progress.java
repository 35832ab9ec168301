package io.jmpi.mtl.progress;

import io.jmpi.btl.Btl;
import io.jmpi.btl.Doorbell;
import io.jmpi.sys.DontInline;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Drives the transports on behalf of whichever thread waits. A waiter that finds nothing to do spins, then yields, then
 * sleeps for a fraction of the time that it has been idle, and holds the lock only while it polls.
 */
@SuppressWarnings("ThreadPriorityCheck") // yielding is for speed alone
public final class Progress {
    private static final int POLLS_PER_SPIN = 128;
    private static final long YIELD_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long BUSY_HOST_YIELD_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long VIRTUAL_YIELD_NANOS = TimeUnit.MICROSECONDS.toNanos(50);
    private static final long OVERSUBSCRIBED_YIELD_NANOS = TimeUnit.MICROSECONDS.toNanos(200);
    private static final long BRIEF_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long LONG_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int WORK_PER_SPIN = 4;
    private static final int IDLE_TIME_PER_SLEEP = 8;
    private static final int BUSY_TIME_PER_PAUSE = 4;

    /** More polls than this during one sleep show that another thread is driving the transports. */
    private static final int POLLS_OF_A_BUSY_THREAD = 32;

    private static final Btl[] NO_BTLS = {};
    private static final ProgressCallback[] NO_CALLBACKS = {};

    private final EngineLock lock;
    private final PendingWork pendingWork;
    private final long spinNanos;
    private final boolean sleepsEarly;
    private final Consumer<Throwable> onCrash;
    private final ParkedWaiters parkedWaiters = new ParkedWaiters();
    private final YieldPolicy yieldPolicy;
    private final List<ProgressCallback> callbacks = new ArrayList<>();
    private boolean polling = true;
    private Btl[] btls;
    private @Nullable Doorbell doorbell;
    private volatile ProgressCallback[] polled = NO_CALLBACKS;
    private long pollCount;

    public Progress(
            EngineLock lock,
            List<Btl> btls,
            PendingWork pendingWork,
            long spinNanos,
            boolean heavilyOversubscribed,
            Consumer<Throwable> onCrash) {
        this.lock = lock;
        this.btls = btls.toArray(new Btl[0]);
        this.pendingWork = pendingWork;
        this.spinNanos = spinNanos;
        this.sleepsEarly = heavilyOversubscribed && btls.stream().allMatch(Btl::sendersWakeSleepers);
        this.onCrash = onCrash;
        this.yieldPolicy = new YieldPolicy(spinNanos);
        for (Btl btl : btls) {
            doorbell = doorbell == null ? btl.doorbell() : doorbell;
        }
    }

    /** Does a bounded amount of work and returns how much. Needs the lock. */
    @DontInline
    public int poll() {
        pollCount++;
        try {
            int work = 0;
            for (Btl btl : btls) {
                work += btl.poll();
            }
            work += pendingWork.run();
            for (ProgressCallback callback : polled) {
                work += callback.poll();
            }
            return work;
        } catch (RuntimeException | Error e) {
            // A frame may be half handled, and the thread that happened to poll is not the one to blame.
            onCrash.accept(e);
            return 1;
        }
    }

    /** Runs a step that belongs to no caller, and wakes the threads that may wait for it. Needs the lock. */
    void run(Runnable step) {
        try {
            step.run();
            wakeSleepers();
        } catch (RuntimeException | Error e) {
            onCrash.accept(e);
        }
    }

    void crashUnlocked(Throwable cause) {
        try (var _ = lock.hold()) {
            onCrash.accept(cause);
        }
    }

    /** Needs the lock. */
    public void attach(ProgressCallback callback) {
        callbacks.add(callback);
        polled = polling ? callbacks.toArray(NO_CALLBACKS) : NO_CALLBACKS;
    }

    /** The attached callbacks. Needs the lock. */
    public List<ProgressCallback> callbacks() {
        return callbacks;
    }

    /** Whether {@link #stopPolling} has yet to be called. Needs the lock. */
    public boolean isPolling() {
        return polling;
    }

    public boolean hasCallbackInDemand() {
        for (ProgressCallback callback : polled) {
            if (callback.isInDemand()) {
                return true;
            }
        }
        return false;
    }

    /** Read without the lock, and only to see whether it has changed. */
    public long pollCount() {
        return pollCount;
    }

    /** Polls briefly while there is work and no other thread wants to, and returns whether there was any. */
    public boolean pollBriefly() {
        if (!lock.tryLock()) {
            return false;
        }
        try {
            long start = System.nanoTime();
            boolean worked = poll() > 0;
            while (worked && !lock.isContended() && System.nanoTime() - start < BRIEF_NANOS && poll() > 0) {
                Thread.onSpinWait();
            }
            return worked;
        } finally {
            lock.unlock();
        }
    }

    /** Wakes sleepers after a change that came with no frame from a peer. Needs the lock. */
    public void wakeSleepers() {
        if (doorbell != null) {
            doorbell.ring();
        }
    }

    /** Makes polls do nothing from now on. Allocates nothing, and needs the lock. */
    public void stopPolling() {
        polling = false;
        btls = NO_BTLS;
        polled = NO_CALLBACKS;
        pendingWork.clear();
        alertWaiters();
        doorbell = null;
    }

    /** As {@link #wakeSleepers}, after a change for which callers may give their waits up, such as a peer's end. */
    public void alertWaiters() {
        wakeSleepers();
        parkedWaiters.alert();
    }

    /**
     * Lets a moment pass for a thread that has been watching shared memory since {@code start}.
     * Returns false when the thread should go on with {@link #await} instead.
     *
     * <p>A young job waits very often, because its peers lose their cores to the compilers. This is far less code to
     * compile than {@code await}, with all the kinds of waits and frames that it meets.
     *
     * @param peersCopy whether the other ranks are busy with this very call, so that slow yields are to be expected
     */
    @DontInline
    public boolean pause(long start, long limitNanos, boolean peersCopy) {
        long now = System.nanoTime();
        long waited = now - start;
        Thread thread = Thread.currentThread();
        if (waited >= limitNanos || lock.isContended() || thread.isInterrupted() || thread.isVirtual()) {
            return false;
        }
        if (waited < spinNanos) {
            // The caller checks for no timeout, revocation or dead rank meanwhile, and a spin may be set to minutes.
            return waited < BUSY_HOST_YIELD_NANOS;
        }
        // Where a yield costs a whole time slice, the thread has spent little of its wait on the core.
        long longest = yieldPolicy.hasBusyNeighbour(now) ? BUSY_HOST_YIELD_NANOS : YIELD_NANOS;
        boolean shouldSleep = sleepsEarly && !peersCopy && yieldPolicy.hasLastingBusyNeighbour(now);
        if (waited > spinNanos + longest || shouldSleep || lock.isHeldBy(thread)) {
            return false;
        }
        yieldPolicy.yieldCore(now);
        return true;
    }

    public WaitResult await(Awaitable awaited, long timeoutNanos) {
        // The clock is not read until a first spin has failed, since most waits for a small message end within it.
        int work = spin(awaited, spinNanos > 0 ? POLLS_PER_SPIN : 1);
        return work < 0 ? WaitResult.DONE : awaitSlowly(awaited, timeoutNanos, timeoutNanos, 0);
    }

    public WaitResult awaitFurther(Awaitable awaited, long timeoutNanos, long limitNanos) {
        int work = spin(awaited, 1);
        boolean staysIdle = work == 0 || Thread.currentThread().isVirtual();
        return work < 0
                ? WaitResult.DONE
                : awaitSlowly(awaited, timeoutNanos, limitNanos, staysIdle ? LONG_IDLE_NANOS : 0);
    }

    private WaitResult awaitSlowly(Awaitable awaited, long timeoutNanos, long limitNanos, long idleNanos) {
        try {
            return backOff(awaited, timeoutNanos, limitNanos, idleNanos);
        } finally {
            parkedWaiters.leave();
        }
    }

    @DontInline
    private WaitResult backOff(Awaitable awaited, long timeoutNanos, long limitNanos, long idleNanos) {
        Thread thread = Thread.currentThread();
        long yieldNanos = thread.isVirtual() ? VIRTUAL_YIELD_NANOS : spinNanos + YIELD_NANOS;
        long start = System.nanoTime();
        long lastWork = start - idleNanos;
        // A blocked virtual thread that took a busy thread's frames for a reason to spin would fight it for the lock.
        boolean leavesWorkToOthers = thread.isVirtual() && idleNanos > 0;
        for (long now = start; now - start < timeoutNanos; now = System.nanoTime()) {
            if (thread.isInterrupted()) {
                return WaitResult.INTERRUPTED;
            }
            parkedWaiters.wakeIfAlerted();
            long idle = now - lastWork;
            long waited = now - start;
            int work;
            if (idle < spinNanos && !thread.isVirtual() && !lock.isContended()) {
                work = spin(awaited, POLLS_PER_SPIN);
            } else if (sleepsEarly
                    && (idle > OVERSUBSCRIBED_YIELD_NANOS || yieldPolicy.hasBusyNeighbour(now))
                    && !thread.isVirtual()
                    && !pendingWork.hasStalledTasks()) {
                work = sleep(
                        awaited, LONG_IDLE_NANOS / IDLE_TIME_PER_SLEEP, timeoutNanos - waited, limitNanos - waited);
            } else if (idle < yieldNanos) {
                yieldPolicy.yieldCore(now);
                work = spin(awaited, 1);
            } else {
                long pollsBefore = pollCount;
                work = sleep(awaited, idle / IDLE_TIME_PER_SLEEP, timeoutNanos - waited, limitNanos - waited);
                if (work == 0) {
                    leavesWorkToOthers = thread.isVirtual() && pollCount - pollsBefore > POLLS_OF_A_BUSY_THREAD;
                }
            }
            if (work < 0) {
                return WaitResult.DONE;
            }
            if (work > 0) {
                long end = System.nanoTime();
                lastWork = leavesWorkToOthers ? lastWork : end;
                lock.stepAside((end - now) / BUSY_TIME_PER_PAUSE);
            }
        }
        return WaitResult.TIMED_OUT;
    }

    /**
     * Polls up to {@code polls} times, or until it has done a little work. Returns -1 as soon as the wait is over, and
     * otherwise the work done.
     */
    @DontInline
    private int spin(Awaitable awaited, int polls) {
        lock.lock();
        try {
            if (awaited.isDone()) {
                return -1;
            }
            boolean changesByItself = awaited.changesByItself();
            int total = 0;
            for (int i = 0; i < polls && total < WORK_PER_SPIN; i++) {
                int work = poll();
                if ((work > 0 || changesByItself) && awaited.isDone()) {
                    return -1;
                }
                total += work;
                if (lock.isContended()) {
                    break;
                }
                if (work == 0 && polls > 1) {
                    Thread.onSpinWait();
                }
            }
            return total;
        } finally {
            lock.unlock();
        }
    }

    /** Polls once and sleeps if that found nothing. Returns what {@link #spin} does. */
    private int sleep(Awaitable awaited, long wantedNanos, long timeoutNanos, long limitNanos) {
        Doorbell armed;
        int token;
        long nanos;
        try (var _ = lock.hold()) {
            // A futex would hold on to a virtual thread's carrier.
            armed = Thread.currentThread().isVirtual() ? null : doorbell;
            token = armed == null ? 0 : armed.arm();
            boolean wakeable = armed != null && (!awaited.changesByItself() || awaited.requestDoorbell());
            int work = spin(awaited, 1);
            if (work != 0) {
                return work;
            }
            if (armed != null) {
                for (Btl btl : btls) {
                    btl.beforeSleep();
                }
            }
            nanos = armed == null
                    ? parkedWaiters.sleepNanos(awaited, wantedNanos, timeoutNanos, limitNanos)
                    : ParkedWaiters.KEEP_POLLING;
            if (nanos == ParkedWaiters.KEEP_POLLING) {
                nanos = Math.min(timeoutNanos, longestSleep(wakeable, wantedNanos));
            }
        }
        if (nanos == 0 && !Thread.currentThread().isVirtual()) {
            Thread.yield();
        } else if (armed == null) {
            // Virtual threads that only ever yield can keep another of them queued for good.
            LockSupport.parkNanos(Math.max(1, nanos));
        } else {
            armed.sleep(token, nanos);
        }
        return 0;
    }

    private long longestSleep(boolean wakeable, long wantedNanos) {
        long nanos = wakeable && !pendingWork.hasStalledTasks()
                ? wantedNanos
                : Math.min(wantedNanos, ParkedWaiters.POLL_NANOS);
        for (Btl btl : btls) {
            nanos = Math.min(nanos, btl.longestSleepNanos());
        }
        for (ProgressCallback callback : polled) {
            nanos = Math.min(nanos, callback.longestSleepNanos());
        }
        return nanos;
    }
}
