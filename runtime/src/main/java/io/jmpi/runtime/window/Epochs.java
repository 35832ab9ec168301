package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.InternalCollective;
import io.jmpi.runtime.comm.Waiter;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Fences, locks and flushes: they say which ranks this rank may access, and wait for its accesses to end. */
public final class Epochs {
    private final WindowCore window;
    private boolean fenced;

    Epochs(WindowCore window) {
        this.window = window;
    }

    public void fence(long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        window.awaitDeviceCopies();
        // A failed access is reported only after the barrier, so that the other ranks are not left waiting.
        MpiException failure = flushEach(window.targets, "fence", timeoutNanos, start);
        try {
            window.collectives.barrier(
                    InternalCollective.FENCE, window.targets.getFirst().window, Waiter.remaining(timeoutNanos, start));
        } catch (MpiException e) {
            if (timeoutNanos == Waiter.FOREVER) {
                window.abandonment.awaitCause(e);
            }
            throw withSuppressed(e, failure);
        }
        window.locked(() -> fenced = true);
        throwIf(failure);
    }

    public void lock(int rank, boolean exclusive, long timeoutNanos) {
        lock(window.targets.subList(rank, rank + 1), exclusive, timeoutNanos);
    }

    public void lockAll(long timeoutNanos) {
        lock(window.targets, false, timeoutNanos);
    }

    public void unlock(int rank) {
        unlock("unlock", List.of(window.targets.get(rank)));
    }

    public void unlockAll() {
        unlock("unlockAll", window.targets);
    }

    /** It takes the lock only once if nothing is pending, as after every access through shared memory. */
    public void flush(int rank, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        Target target = window.targets.get(rank);
        Awaitable flushed;
        Failure failure;
        window.enter("flush");
        try {
            flushed = target.isFlushed() ? null : target.flushed();
            failure = flushed == null ? target.takeFailure() : null;
        } finally {
            window.engine.unlock();
        }
        if (flushed != null) {
            window.await(flushed, "flush", target, timeoutNanos, start);
            failure = window.readLocked(target::takeFailure);
        }
        VarHandle.fullFence();
        throwIf(window.exceptionFor(failure, "flush"));
    }

    public void flushAll(long timeoutNanos) {
        throwIf(flushEach(window.targets, "flushAll", timeoutNanos, Waiter.startOf(timeoutNanos)));
    }

    /** Orders this thread's loads and stores with the accesses of others, and serves those that need this rank. */
    public void sync() {
        window.abandonment.check("sync");
        try {
            window.enter("sync");
            window.engine.unlock();
            window.awaitDeviceCopies();
            window.engine.poll();
        } catch (Error e) {
            throw window.engine.stopAfter(e);
        }
        VarHandle.fullFence();
    }

    /** Gives up every lock that this rank holds or waits for. */
    void releaseAll() {
        window.targets.forEach(this::release);
    }

    /** Needs the lock. */
    void checkOpenTo(String call, Target target) {
        window.checkNotClosing();
        if (!fenced && target.lock != Target.Lock.HELD && !target.started) {
            throw new IllegalStateException(call + " on rank " + target.rank
                    + " is outside any epoch; call fence, lock, lockShared or lockAll first");
        }
    }

    /** Flushes each rank, and returns the first failure of an access. Only a wait that is cut short throws. */
    @Nullable
    MpiException flushEach(List<Target> targets, String call, long timeoutNanos, long start) {
        return flushEach(targets, call, (flushed, target) -> window.await(flushed, call, target, timeoutNanos, start));
    }

    /** The same for a call that cleans up, and so must not be cut short by an interrupt. */
    @Nullable
    MpiException flushEachUninterruptibly(List<Target> targets, String call) {
        return flushEach(targets, call, (flushed, target) -> window.awaitUninterruptibly(flushed, call, target));
    }

    private @Nullable MpiException flushEach(List<Target> targets, String call, BiConsumer<Awaitable, Target> wait) {
        for (Target target : targets) {
            Awaitable flushed = window.entered(call, () -> target.isFlushed() ? null : target.flushed());
            if (flushed != null) {
                wait.accept(flushed, target);
            }
        }
        // No failure is taken before the last wait, so that a wait that is cut short loses none.
        MpiException first = null;
        for (Target target : targets) {
            MpiException failure = window.exceptionFor(window.readLocked(target::takeFailure), call);
            first = first == null ? failure : first;
        }
        VarHandle.fullFence();
        return first;
    }

    /** Locks in the order of the ranks. Asking all at once could deadlock with ranks that want exclusive locks. */
    private void lock(List<Target> targets, boolean exclusive, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        int held = 0;
        try {
            for (; held < targets.size(); held++) {
                lock(targets.get(held), exclusive, timeoutNanos, start);
            }
        } catch (RuntimeException e) {
            targets.subList(0, held).forEach(this::release);
            throw e;
        } catch (Error e) {
            throw window.engine.stopAfter(e);
        }
    }

    private void lock(Target target, boolean exclusive, long timeoutNanos, long start) {
        String call = exclusive ? "lock" : "lockShared";
        CompletionCounter grant = new CompletionCounter(target.rank, 1);
        window.abandonment.check(call);
        window.enter(call);
        try {
            window.checkNotClosing();
            if (target.lock != Target.Lock.NONE) {
                throw new IllegalStateException("this rank has locked rank " + target.rank
                        + " already; locks belong to ranks, not threads, so unlock it first");
            }
            target.lock = Target.Lock.AWAITED;
            window.service.amOrigin.ask(target, exclusive ? AmHeader.Type.LOCK : AmHeader.Type.LOCK_SHARED, grant);
        } finally {
            window.engine.unlock();
        }
        try {
            window.await(grant, call, target, timeoutNanos, start, () -> null);
            // The lock may have come from a rank that an exception stopped in the middle of its work.
            window.abandonment.check(call);
            throwIf(window.exceptionFor(grant.failure(), call));
        } catch (RuntimeException e) {
            release(target);
            throw e;
        }
        window.locked(() -> target.lock = Target.Lock.HELD);
    }

    private void unlock(String call, List<Target> targets) {
        for (Target target : targets) {
            if (window.entered(call, () -> target.lock) != Target.Lock.HELD) {
                throw new IllegalStateException(
                        call + " needs the lock of rank " + target.rank + ", which this rank does not hold");
            }
        }
        MpiException failure = flushEachUninterruptibly(targets, call);
        try {
            window.awaitDeviceCopies();
        } finally {
            targets.forEach(this::release);
        }
        throwIf(failure);
    }

    private void release(Target target) {
        try {
            window.locked(() -> {
                if (target.lock != Target.Lock.NONE) {
                    target.lock = Target.Lock.NONE;
                    window.service.amOrigin.tell(target, AmHeader.Type.UNLOCK);
                }
            });
        } catch (Error e) {
            throw window.engine.stopAfter(e);
        }
    }

    static MpiException withSuppressed(MpiException thrown, @Nullable MpiException other) {
        if (other != null) {
            thrown.addSuppressed(other);
        }
        return thrown;
    }

    static void throwIf(@Nullable MpiException failure) {
        if (failure != null) {
            throw failure;
        }
    }
}
