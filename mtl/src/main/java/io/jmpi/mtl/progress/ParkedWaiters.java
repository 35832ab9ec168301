package io.jmpi.mtl.progress;

import io.jmpi.mtl.Operation;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The waiting threads that no peer can wake, such as virtual threads. One of them keeps watch by polling between short
 * sleeps, and the rest sleep until their operations are done, so that thousands cost no more than one.
 */
final class ParkedWaiters {
    private final AtomicReference<@Nullable Thread> watch = new AtomicReference<>();
    private final Set<Thread> relieved = ConcurrentHashMap.newKeySet();

    /** Returns whether another thread keeps watch, so the caller may sleep until woken. Needs the engine's lock. */
    boolean relieve(Operation operation) {
        Thread self = Thread.currentThread();
        // Only its owner can finish an operation on confined memory, and only one thread can be woken by it.
        if (operation.owner() != null || (operation.sleeper != null && !operation.sleeper.equals(self))) {
            return false;
        }
        if (takeWatch(self)) {
            return false;
        }
        relieved.add(self);
        operation.sleeper = self;
        // The watch may have ended before this thread was there to be handed it.
        return !takeWatch(self);
    }

    /** Ends the caller's wait, and has someone else keep watch if nobody now does. */
    void leave() {
        if (watch.get() == null && relieved.isEmpty()) {
            return;
        }
        Thread self = Thread.currentThread();
        relieved.remove(self);
        watch.compareAndSet(self, null);
        if (watch.get() == null && !relieved.isEmpty()) {
            relieved.stream().findAny().ifPresent(LockSupport::unpark);
        }
    }

    private boolean takeWatch(Thread self) {
        return watch.compareAndSet(null, self) || self.equals(watch.get());
    }
}
