package io.jmpi.mtl.progress;

import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The waiting threads that no peer can wake, such as virtual threads. One of them is the poller, which polls between
 * short sleeps. The rest stay parked until their operations are done.
 *
 * <p>A parked thread still wakes now and then, so that its caller can check whether to give the wait up. The more
 * threads are parked, the longer each sleeps, so that thousands take the lock no more often than a hundred.
 */
final class ParkedWaiters {
    /** What {@link #sleepNanos} returns to a thread that must sleep no longer than the transports allow. */
    static final long KEEP_POLLING = -1;

    /** The longest sleep of the poller. */
    static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** The parked threads together wake about once in this time. */
    private static final long NANOS_PER_PARKED_THREAD = TimeUnit.MILLISECONDS.toNanos(1);

    /** This many active threads poll for themselves, and so do this many checkers. More checkers share that rate. */
    private static final int FULL_RATE_THREADS = 8;

    private static final long NANOS_PER_CHECKER = POLL_NANOS / FULL_RATE_THREADS;

    /** Long enough for every caller to have checked its wait once after an alert. */
    private static final long ALERT_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final AtomicReference<@Nullable Thread> poller = new AtomicReference<>();
    private final Set<Thread> parked = ConcurrentHashMap.newKeySet();

    /** The threads that must check their waits themselves, such as those in a probe. */
    private final Set<Thread> checkers = ConcurrentHashMap.newKeySet();

    /** The threads whose waits have only just begun. The poller's next poll would be late for them. */
    private final Set<Thread> active = ConcurrentHashMap.newKeySet();

    private final AtomicBoolean wakeAllDue = new AtomicBoolean();
    private long alertedAt = System.nanoTime() - ALERT_NANOS;

    /**
     * Returns how long the caller may park, or {@link #KEEP_POLLING}. Needs the engine's lock.
     *
     * @param backOffNanos the sleep that suits the time for which the caller has been idle
     * @param timeoutNanos the time until its wait times out
     * @param limitNanos the time by which it must have returned, which may be later
     */
    long sleepNanos(Awaitable awaited, long backOffNanos, long timeoutNanos, long limitNanos) {
        Thread self = Thread.currentThread();
        boolean unparks = awaited.tryUnparkWhenDone(self);
        if (becomePoller(self) || staysActive(self, backOffNanos)) {
            return KEEP_POLLING;
        }
        if (!unparks) {
            checkers.add(self);
            int count = checkers.size();
            return count <= FULL_RATE_THREADS
                    ? KEEP_POLLING
                    : Math.min(Math.min(backOffNanos, timeoutNanos), count * NANOS_PER_CHECKER);
        }
        parked.add(self);
        // The poller may have left before this thread was there to take its place.
        if (becomePoller(self)) {
            return KEEP_POLLING;
        }
        long share = System.nanoTime() - alertedAt < ALERT_NANOS ? 0 : parked.size() * NANOS_PER_PARKED_THREAD;
        return Math.max(timeoutNanos, Math.min(share, limitNanos));
    }

    /** Has all parked threads return by their timeouts for a while. Needs the engine's lock, and allocates nothing. */
    void alert() {
        alertedAt = System.nanoTime();
        wakeAllDue.set(true);
    }

    /** Wakes every parked thread after an alert. That is too slow to do under the engine's lock. */
    void wakeIfAlerted() {
        if (wakeAllDue.get() && wakeAllDue.getAndSet(false) && !parked.isEmpty()) {
            for (Thread thread : parked) {
                LockSupport.unpark(thread);
            }
        }
    }

    /** Ends the caller's wait, and wakes another thread to be the poller if the caller was, or was woken to be. */
    void leave() {
        Thread self = Thread.currentThread();
        remove(active, self);
        remove(checkers, self);
        boolean wasParked = remove(parked, self);
        boolean wasPoller = self.equals(poller.get());
        if (wasPoller) {
            poller.set(null);
        }
        if ((wasParked || wasPoller) && poller.get() == null && !parked.isEmpty()) {
            Iterator<Thread> others = parked.iterator();
            if (others.hasNext()) {
                LockSupport.unpark(others.next());
            }
        }
    }

    private boolean staysActive(Thread self, long backOffNanos) {
        if (backOffNanos >= POLL_NANOS) {
            remove(active, self);
            return false;
        }
        return active.contains(self) || (active.size() < FULL_RATE_THREADS && active.add(self));
    }

    /** Most ranks have no such threads, and then hash nothing. */
    private static boolean remove(Set<Thread> threads, Thread thread) {
        return !threads.isEmpty() && threads.remove(thread);
    }

    private boolean becomePoller(Thread self) {
        return poller.compareAndSet(null, self) || self.equals(poller.get());
    }
}
