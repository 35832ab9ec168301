package io.jmpi.mtl.progress;

import io.jmpi.sys.NonBlocking;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A reentrant lock whose release is a plain store. The JDK's locks fence on release in order to wake a queued thread,
 * and they store a reference to their owner. Both costs would lie on the path of every message. This lock wakes nobody:
 * it is held only briefly, so a contender tries again, and backs off if that takes long.
 */
@SuppressWarnings("ThreadPriorityCheck") // yielding is for speed alone
public final class EngineLock implements NonBlocking.Lock, AutoCloseable {
    private static final long FREE = 0;
    private static final int SPINS = 64;
    private static final int YIELDS = 64;
    private static final long PARK_NANOS = 50_000;
    private static final long ABANDONED_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** An updater is far less code than a {@code VarHandle} for the interpreter and the compilers. */
    private static final AtomicLongFieldUpdater<EngineLock> OWNER =
            AtomicLongFieldUpdater.newUpdater(EngineLock.class, "owner");

    private final AtomicInteger contenders = new AtomicInteger();
    private volatile long owner = FREE;
    private int reentries;
    private @Nullable Runnable afterRelease;
    private volatile Runnable whileBlocked = () -> {};
    private volatile boolean mayBeAbandoned;
    private long lastTakeOver = System.nanoTime() - ABANDONED_NANOS;

    public EngineLock() {
        assert NonBlocking.watch(this);
    }

    public void lock() {
        long self = Thread.currentThread().threadId();
        // Even a failed exchange would wait for the stores of a frame that has just been written.
        if (owner == self) {
            reentries++;
        } else if (!OWNER.compareAndSet(this, FREE, self)) {
            contend();
        }
    }

    /** Takes the lock for a {@code try} statement. The path of a message does without, since that is less bytecode. */
    public EngineLock hold() {
        lock();
        return this;
    }

    @Override
    public void close() {
        unlock();
    }

    /** Takes the lock if nobody holds it, the caller included. */
    boolean tryLock() {
        return owner == FREE
                && OWNER.compareAndSet(this, FREE, Thread.currentThread().threadId());
    }

    /** Gives up after about that long. A thread that reports on a stuck rank must not get stuck itself. */
    public boolean tryLock(long nanos) {
        long start = System.nanoTime();
        contenders.incrementAndGet();
        try {
            while (!tryLock()) {
                if (System.nanoTime() - start > nanos) {
                    return false;
                }
                LockSupport.parkNanos(PARK_NANOS);
            }
            return true;
        } finally {
            contenders.decrementAndGet();
        }
    }

    public void unlock() {
        if (reentries > 0) {
            reentries--;
        } else if (afterRelease == null) {
            release();
        } else {
            Runnable action = afterRelease;
            afterRelease = null;
            release();
            action.run();
        }
    }

    /** Has the caller, which holds the lock, run {@code action} as soon as it has released the lock entirely. */
    void runAfterRelease(@Nullable Runnable action) {
        afterRelease = action;
    }

    /** Has every thread that has waited long in {@link #lock} run {@code action} between its attempts. */
    public void runWhileBlocked(Runnable action) {
        whileBlocked = action;
    }

    public boolean isHeldBy(@Nullable Thread thread) {
        return thread != null && owner == thread.threadId();
    }

    @Override
    public boolean forbidsBlocking(Thread thread) {
        return isHeldBy(thread) && !mayBeAbandoned;
    }

    /**
     * Learns that the engine has stopped after an error. A stack can overflow on the very way to {@link #unlock}, and
     * nothing holds the lock of a stopped engine for long. So from now on, a thread that has waited long takes it over.
     */
    public void expectAbandonment() {
        mayBeAbandoned = true;
    }

    /** Takes the lock from its owner, which must stand still until {@link #giveBack}. Returns that owner. */
    public long borrow() {
        long lender = owner;
        owner = Thread.currentThread().threadId();
        return lender;
    }

    public void giveBack(long lender) {
        owner = lender;
    }

    /** Whether a holder that is only polling should release the lock, for another thread or for work of its own. */
    public boolean isContended() {
        return contenders.get() > 0 || afterRelease != null;
    }

    /** Gives contenders up to {@code nanos} to take the lock, which a busy poller would otherwise win every time. */
    void stepAside(long nanos) {
        if (isContended()) {
            long start = System.nanoTime();
            while (isContended() && System.nanoTime() - start < nanos) {
                Thread.yield();
            }
        }
    }

    private void release() {
        try {
            OWNER.lazySet(this, FREE);
        } catch (StackOverflowError | OutOfMemoryError e) {
            // The updater takes a few frames, and a lock that stays held would stop every thread for good.
            owner = FREE;
            throw e;
        }
    }

    private void contend() {
        contenders.incrementAndGet();
        long patience = ABANDONED_NANOS;
        for (long attempt = 0; !tryLock() && !(patience < 0 && takeOver()); attempt++) {
            if (attempt < SPINS) {
                Thread.onSpinWait();
            } else if (attempt < SPINS + YIELDS) {
                Thread.yield();
            } else {
                whileBlocked.run();
                long start = System.nanoTime();
                LockSupport.parkNanos(PARK_NANOS);
                patience -= mayBeAbandoned ? System.nanoTime() - start : 0;
            }
        }
        contenders.decrementAndGet();
    }

    /** Of several threads that have waited long, only one may do this. */
    private synchronized boolean takeOver() {
        long now = System.nanoTime();
        if (now - lastTakeOver < ABANDONED_NANOS) {
            return false;
        }
        lastTakeOver = now;
        reentries = 0;
        owner = Thread.currentThread().threadId();
        return true;
    }
}
