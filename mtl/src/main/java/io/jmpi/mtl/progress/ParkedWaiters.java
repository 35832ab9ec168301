package io.jmpi.mtl.progress;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The waiting threads that no peer can wake, such as virtual threads. One of them is the poller, which polls between
 * short sleeps. The rest stay parked until their operations are done, so that thousands cost no more than one.
 */
final class ParkedWaiters {
    private final AtomicReference<@Nullable Thread> poller = new AtomicReference<>();
    private final Set<Thread> parked = ConcurrentHashMap.newKeySet();

    /** Returns whether another thread polls, so that the caller may park until it is woken. Needs the engine's lock. */
    boolean mayPark(Awaitable awaited) {
        Thread self = Thread.currentThread();
        if (!awaited.tryUnparkWhenDone(self) || becomePoller(self)) {
            return false;
        }
        parked.add(self);
        // The poller may have left before this thread was there to take its place.
        return !becomePoller(self);
    }

    /** Ends the caller's wait, and wakes another thread to be the poller if there is none now. */
    void leave() {
        if (poller.get() == null && parked.isEmpty()) {
            return;
        }
        Thread self = Thread.currentThread();
        parked.remove(self);
        poller.compareAndSet(self, null);
        if (poller.get() == null && !parked.isEmpty()) {
            parked.stream().findAny().ifPresent(LockSupport::unpark);
        }
    }

    private boolean becomePoller(Thread self) {
        return poller.compareAndSet(null, self) || self.equals(poller.get());
    }
}
