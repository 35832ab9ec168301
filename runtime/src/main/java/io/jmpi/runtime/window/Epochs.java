package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.mtl.Awaitable;
import io.jmpi.runtime.coll.Occasion;
import io.jmpi.runtime.rank.Waiter;
import java.lang.invoke.VarHandle;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** When this rank may access which ranks of a window, and the waits that end its accesses. */
public final class Epochs {
    private final WindowCore window;
    private boolean fenced;

    public Epochs(WindowCore window) {
        this.window = window;
    }

    public void fence(long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        // The other ranks are not left waiting over a failed access of this one.
        MpiException failure = settle(window.targets, "fence", timeoutNanos, start);
        window.barrier(Occasion.FENCE, Waiter.remaining(timeoutNanos, start));
        window.locked(() -> fenced = true);
        throwIf(failure);
    }

    public void lock(int rank, boolean exclusive, long timeoutNanos) {
        lock(window.targets.get(rank), exclusive, timeoutNanos, Waiter.startOf(timeoutNanos));
    }

    /** In the order of the ranks: asking all at once could deadlock with those who wait for exclusive locks. */
    public void lockAll(long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        int held = 0;
        try {
            for (; held < window.targets.size(); held++) {
                lock(window.targets.get(held), false, timeoutNanos, start);
            }
        } catch (RuntimeException | Error e) {
            window.targets.subList(0, held).forEach(this::release);
            throw e;
        }
    }

    public void unlock(int rank) {
        unlock("unlock", List.of(window.targets.get(rank)));
    }

    public void unlockAll() {
        unlock("unlockAll", window.targets);
    }

    public void flush(int rank, long timeoutNanos) {
        throwIf(settle(window.targets.get(rank), "flush", timeoutNanos, Waiter.startOf(timeoutNanos)));
    }

    public void flushAll(long timeoutNanos) {
        throwIf(settle(window.targets, "flushAll", timeoutNanos, Waiter.startOf(timeoutNanos)));
    }

    /** Orders this thread's loads and stores with the accesses of others, and serves those that need this rank. */
    public void sync() {
        window.enter("sync");
        window.leave();
        window.engine.poll();
        VarHandle.fullFence();
    }

    /** Ends the window together with the other ranks. It is over here even if this throws. */
    public void close() {
        window.engine.lock();
        try {
            if (!window.beginClosing()) {
                return;
            }
            window.service.timeClose(true);
        } finally {
            window.engine.unlock();
        }
        boolean quiet = false;
        try {
            MpiException failure = finish(window.targets, "close");
            // A rank that waits for one of our locks would never come.
            window.targets.forEach(this::release);
            window.locked(window::unmap);
            window.barrier(Occasion.CLOSE_WINDOW, Waiter.FOREVER);
            quiet = true;
            throwIf(failure);
        } finally {
            window.targets.forEach(this::release);
            window.locked(() -> window.service.timeClose(false));
            window.end(quiet);
        }
    }

    /** Needs the lock. */
    void checkOpenTo(String call, Target target) {
        window.checkNotClosing();
        if (!fenced && target.lock != Target.Lock.HELD && !target.started) {
            throw new IllegalStateException(call + " on rank " + target.rank
                    + " is outside any epoch; call fence, lock, lockShared or lockAll first");
        }
    }

    private @Nullable MpiException settle(Target target, String call, long timeoutNanos, long start) {
        Awaitable flushed;
        Trouble trouble;
        window.enter(call);
        try {
            flushed = target.pending() == 0 ? null : target.flushed();
            trouble = flushed == null ? target.takeTrouble() : null;
        } finally {
            window.leave();
        }
        if (flushed != null) {
            window.await(flushed, call, target, timeoutNanos, start);
            window.engine.lock();
            try {
                trouble = target.takeTrouble();
            } finally {
                window.engine.unlock();
            }
        }
        VarHandle.fullFence();
        return window.failureOf(trouble, call, target);
    }

    /** Flushes each rank, and returns the first failure of an access. Only a wait that is cut short throws. */
    @Nullable
    MpiException settle(List<Target> targets, String call, long timeoutNanos, long start) {
        MpiException first = null;
        for (Target target : targets) {
            MpiException failure = settle(target, call, timeoutNanos, start);
            first = first == null ? failure : first;
        }
        return first;
    }

    /**
     * As {@link #settle}, for a call that cleans up, perhaps after an interrupt, and so must not be cut short by one.
     */
    private @Nullable MpiException finish(List<Target> targets, String call) {
        boolean interrupted = Thread.interrupted();
        try {
            for (Target target : targets) {
                window.enter(call);
                Awaitable flushed = target.flushed();
                window.leave();
                window.waiter.awaitUninterruptibly(flushed, Waiter.FOREVER);
            }
            interrupted |= Thread.interrupted();
            return settle(targets, call, Waiter.FOREVER, 0);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void lock(Target target, boolean exclusive, long timeoutNanos, long start) {
        String call = exclusive ? "lock" : "lockShared";
        Tally grant = new Tally(1);
        window.enter(call);
        try {
            window.checkNotClosing();
            if (target.lock != Target.Lock.NONE) {
                throw new IllegalStateException("this rank has locked rank " + target.rank
                        + " already; locks belong to ranks, not threads, so unlock it first");
            }
            target.lock = Target.Lock.AWAITED;
            Note claim = Note.of(exclusive ? Note.Type.LOCK : Note.Type.LOCK_SHARED, target.window, 0, 0);
            window.service.errands.ask(target.rank, claim, _ -> {}, grant);
        } finally {
            window.leave();
        }
        try {
            window.await(grant, call, target, timeoutNanos, start);
            throwIf(window.failureOf(grant.trouble(), call, target));
        } catch (RuntimeException | Error e) {
            release(target);
            throw e;
        }
        window.locked(() -> target.lock = Target.Lock.HELD);
    }

    private void unlock(String call, List<Target> targets) {
        window.enter(call);
        try {
            for (Target target : targets) {
                if (target.lock != Target.Lock.HELD) {
                    throw new IllegalStateException(
                            call + " needs the lock of rank " + target.rank + ", which this rank does not hold");
                }
            }
        } finally {
            window.leave();
        }
        MpiException failure = finish(targets, call);
        targets.forEach(this::release);
        throwIf(failure);
    }

    private void release(Target target) {
        window.locked(() -> {
            if (target.lock != Target.Lock.NONE) {
                target.lock = Target.Lock.NONE;
                window.service.errands.tell(target.rank, Note.of(Note.Type.UNLOCK, target.window, 0, 0));
            }
        });
    }

    static void throwIf(@Nullable MpiException failure) {
        if (failure != null) {
            throw failure;
        }
    }
}
