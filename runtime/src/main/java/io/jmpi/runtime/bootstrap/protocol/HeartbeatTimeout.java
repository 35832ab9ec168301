package io.jmpi.runtime.bootstrap.protocol;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Decides when a silent peer has failed. Both ends of a connection send a heartbeat at each tick. It counts ticks, not
 * time, so an end that was itself paused does not blame the other. Thread-safe.
 */
public final class HeartbeatTimeout {
    private static final int TICKS_PER_LIMIT = 10;

    /** One tick short of the limit, which leaves time to act. A pause of seven ticks is always survived. */
    private static final int FATAL_TICKS = TICKS_PER_LIMIT - 1;

    private final Duration limit;
    private final AtomicInteger silentTicks = new AtomicInteger();

    /** Silence is to be noticed within {@code limit}. */
    public HeartbeatTimeout(Duration limit) {
        this.limit = limit;
    }

    /** The time from one tick to the next. */
    public Duration period() {
        return limit.dividedBy(TICKS_PER_LIMIT);
    }

    public void heard() {
        silentTicks.set(0);
    }

    /** Returns false once the other end has been silent for too long. */
    public boolean tick() {
        return silentTicks.incrementAndGet() < FATAL_TICKS;
    }

    /** Completes a sentence whose subject is the other end. */
    public String describeSilence() {
        String seconds =
                BigDecimal.valueOf(limit.toMillis(), 3).stripTrailingZeros().toPlainString();
        return "has given no sign of life, so it is frozen, or its host or network is down;"
                + " if it was only paused, raise jmpi.failure.seconds from " + seconds;
    }
}
