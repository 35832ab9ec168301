package io.jmpi.mtl;

import io.jmpi.mtl.progress.EngineLock;
import io.jmpi.mtl.progress.UnlockedWork;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Stops the engine after an unexpected throwable, before that throwable may reach the program. This is what guarantees
 * that nothing touches the buffer of a call that has thrown an {@link Error}.
 *
 * <p>Such a call may have left its operation in any state, and its thread may have neither stack nor heap to clean up
 * with. So that thread only stores the cause and waits. The {@code ProgressThread} does the work on its own stack,
 * after it has let go of some heap that was set aside for this purpose. If the waiting thread holds the engine's lock,
 * the progress thread borrows it, so that no other thread sees the engine in between.
 */
final class FailStop {
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    /** How long to go on trying while other threads keep the heap full, or to wait for a user's operator. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final String UNEXPLAINED = "the engine stopped because the Java heap is full";

    /** Shared by the engines of a JVM. */
    private static volatile byte @Nullable [] heapReserve;

    private final EngineLock lock;
    private final Shutdown shutdown;
    private final UnlockedWork unlockedWork;

    private volatile @Nullable Thread progressThread;
    private volatile @Nullable Throwable cause;
    /** A thread that waits, and that may hold the lock without knowing it. */
    private volatile @Nullable Thread waiter;

    private volatile boolean lockIsLent;
    private volatile boolean stopped;
    /** Guarded by the lock. A callback may fail again while it is being stopped. */
    private boolean stopping;

    FailStop(EngineLock lock, Shutdown shutdown, UnlockedWork unlockedWork) {
        this.unlockedWork = unlockedWork;
        this.lock = lock;
        this.shutdown = shutdown;
        reserveHeap();
    }

    /** Until there is a progress thread, a thread stops the engine itself. */
    void delegateTo(Thread running) {
        progressThread = running;
        // That thread needs the lock after unlocked work, but the lock's owner may be waiting for it in stopAndWait.
        lock.runWhileBlocked(() -> {
            if (cause != null && !stopped && running.equals(Thread.currentThread())) {
                stop();
            }
        });
    }

    /**
     * Learns that the engine has stopped in the ordinary way, so that nobody waits for a progress thread that has gone.
     */
    void onStopped() {
        stopped = true;
    }

    /** Why the engine must stop, or null. */
    @Nullable
    Throwable cause() {
        return cause;
    }

    /** Returns once the engine has stopped. It allocates nothing, and needs no stack beyond its own frame. */
    void stopAndWait(Throwable thrown, boolean holdsLock) {
        if (stopped) {
            lock.expectAbandonment();
            return;
        }
        if (cause == null) {
            cause = thrown;
        }
        Thread helper = progressThread;
        if (helper == null) {
            stop();
            return;
        }
        if (holdsLock) {
            lockIsLent = true;
        }
        try {
            if (helper.equals(Thread.currentThread())) {
                stop();
                return;
            }
            LockSupport.unpark(helper);
            while (!stopped) {
                waiter = Thread.currentThread();
                // Parking a virtual thread runs much code that does not expect the stack or the heap to end.
                if (!Thread.currentThread().isVirtual()) {
                    LockSupport.parkNanos(PAUSE_NANOS);
                }
            }
        } catch (StackOverflowError | OutOfMemoryError cannotPark) {
            while (!stopped) {
                // The JVM needs no frame for this call. The progress thread looks at the cause each time that it wakes.
                waiter = Thread.currentThread();
            }
        }
    }

    /** Does what {@link #stopAndWait} waits for. */
    void stop() {
        heapReserve = null;
        boolean held = lock.isHeldBy(Thread.currentThread());
        boolean taken = false;
        while (!stopped && !held && !lockIsLent && !lock.isHeldBy(waiter) && !taken) {
            taken = lock.tryLock(PAUSE_NANOS);
        }
        try {
            if (held || taken) {
                stopLocked();
            } else if (!stopped) {
                stopWithBorrowedLock();
            }
        } finally {
            lock.expectAbandonment();
            stopped = true;
            if (taken) {
                lock.unlock();
            }
        }
    }

    private static void reserveHeap() {
        if (heapReserve == null) {
            // G1 allocates only in free regions. An array of this size has a whole region to itself.
            heapReserve = new byte[Math.clamp(Runtime.getRuntime().maxMemory() / 2048, 1 << 19, 1 << 24)];
        }
    }

    private void stopWithBorrowedLock() {
        long lender = lock.borrow();
        try {
            stopLocked();
        } finally {
            lock.giveBack(lender);
        }
    }

    private void stopLocked() {
        if (stopping) {
            return;
        }
        stopping = true;
        // Unlike an ordinary stop, this one keeps the lock while it waits, since the engine may be in any state.
        for (long start = System.nanoTime(); !tryStop(System.nanoTime() - start > PATIENCE_NANOS); ) {
            LockSupport.parkNanos(PAUSE_NANOS);
        }
        shutdown.giveUp(explanation());
    }

    private boolean tryStop(boolean overdue) {
        try {
            if (overdue) {
                unlockedWork.abandon();
            }
            return shutdown.tryStop(explanation());
        } catch (OutOfMemoryError stillFull) {
            return overdue;
        } catch (RuntimeException | Error damaged) {
            // The peers are cut off first, so only the bookkeeping that the cause has damaged is left undone.
            return true;
        }
    }

    private String explanation() {
        try {
            return "the engine stopped after " + cause;
        } catch (OutOfMemoryError stillFull) {
            return UNEXPLAINED;
        }
    }
}
