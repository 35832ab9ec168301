package io.jmpi.runtime.comm;

import io.jmpi.mtl.Engine;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.Idleness;
import io.jmpi.runtime.settings.Settings;
import java.time.Duration;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A rank's half of deadlock detection. It tells the coordinator when the rank has been idle for a while, which means
 * that all of its threads wait and none of its messages is in flight, and again when that is over. The coordinator
 * reports a deadlock when every rank is idle. The threads that wait do this work, so it has no thread of its own.
 * Thread-safe.
 */
public final class IdleDetector {
    private static final long SAMPLE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** A longer gap between two samples means that the JVM was paused, which says nothing about the job. */
    private static final long LONGEST_GAP_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A rank is reported as idle only after this long, by when its last message has arrived. */
    private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(1500);

    /** After this long, a deadlock is worth a warning. */
    private static final long OVERDUE_NANOS = TimeUnit.SECONDS.toNanos(8);

    /** Busy time is subtracted from idle time with this weight, so that an occasional timer hides no deadlock. */
    private static final int BUSY_WEIGHT = 4;

    final Set<LongWait> waits = ConcurrentHashMap.newKeySet();

    private final Settings settings;
    private final Engine engine;
    private final Membership membership;
    private final RankThreads threads;
    private final AtomicInteger departures = new AtomicInteger();

    /** Counts the events that may have ended a wait or started another. */
    private final AtomicLong events = new AtomicLong();

    private volatile long lastSample = System.nanoTime();
    private volatile boolean subscribed;
    private volatile boolean deadlocked;

    /** Keeps the reports in order, and guards what follows. */
    private final ReentrantLock lock = new ReentrantLock();

    private volatile @Nullable Idleness reported;
    private long lastActivity;
    private long idleNanos;

    IdleDetector(Membership membership, Settings settings, Engine engine, RankThreads threads) {
        this.membership = membership;
        this.settings = settings;
        this.engine = engine;
        this.threads = threads;
    }

    void add(LongWait wait) {
        onWaitChanged();
        RankThreads.WAITING.add(wait.thread);
        waits.add(wait);
    }

    void remove(LongWait wait) {
        waits.remove(wait);
        RankThreads.WAITING.remove(wait.thread);
        onWaitChanged();
    }

    /** Whether a thread of this rank is in a long wait. */
    public boolean isWaiting() {
        return !waits.isEmpty();
    }

    private void onWaitChanged() {
        events.incrementAndGet();
        if (reported != null) {
            lock.lock();
            try {
                report(null);
            } finally {
                lock.unlock();
            }
        }
    }

    /** Called in each slice in which a collective waits for a {@link Waiter.Transfer}, whoever awaits its end. */
    public void onTransferPending() {
        events.incrementAndGet();
    }

    /** Called once the engine has learnt that a rank has left or failed. */
    void onDeparture() {
        events.incrementAndGet();
        departures.incrementAndGet();
    }

    void onDeadlocked(boolean now) {
        deadlocked = now;
    }

    /**
     * Whether every rank has waited for a second or two, without a timeout and with nothing in flight. It never blocks
     * and logs nothing. From the first call on, the coordinator keeps this rank informed in the background, so a caller
     * asks again in each slice of its long wait.
     */
    public boolean isJobDeadlocked() {
        subscribed = true;
        return deadlocked && reported != null;
    }

    /** Called in each slice of a long wait. */
    void sample() {
        long now = System.nanoTime();
        if (now - lastSample >= SAMPLE_NANOS && lock.tryLock()) {
            try {
                long gap = Math.clamp(now - lastSample, 0, LONGEST_GAP_NANOS);
                lastSample = now;
                report(measure(gap));
            } finally {
                lock.unlock();
            }
        }
    }

    /** A number that changes whenever the rank sends or waits anew. It is negative while a message is in flight. */
    public long activity() {
        if (!engine.tryLock(Duration.ofNanos(SAMPLE_NANOS))) {
            return -1;
        }
        try {
            return engine.dump().hasTransferInFlight()
                    ? -1
                    : events.get() + engine.dump().messagesSent();
        } finally {
            engine.unlock();
        }
    }

    private @Nullable Idleness measure(long gap) {
        int departuresKnown = departures.get();
        Set<Thread> waiters = new HashSet<>();
        RankThreads.State state = RankThreads.State.BLOCKED;
        for (LongWait wait : waits) {
            waiters.add(wait.thread);
            state = state.or(wait.state());
        }
        state = state.or(threads.stateApartFrom(waiters));

        boolean busy = state == RankThreads.State.BUSY;
        long activity = activity();
        long change = busy ? -BUSY_WEIGHT * gap : gap;
        idleNanos = activity >= 0 && activity == lastActivity ? Math.clamp(idleNanos + change, 0, OVERDUE_NANOS) : 0;
        lastActivity = activity;
        if (busy || idleNanos < IDLE_NANOS) {
            return null;
        }
        boolean overdue = idleNanos >= OVERDUE_NANOS && !settings.stallLimit().isZero();
        return new Idleness(departuresKnown, activity, state == RankThreads.State.BLOCKED, overdue, subscribed);
    }

    private void report(@Nullable Idleness state) {
        if (!Objects.equals(state, reported)) {
            reported = state;
            membership.send(new ClientMessage.Idle(state));
        }
    }
}
