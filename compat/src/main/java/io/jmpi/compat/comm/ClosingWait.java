package io.jmpi.compat.comm;

import io.jmpi.runtime.comm.Unwinding;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The waits of one call that programs make in a {@code finally} block, such as Finalize.
 *
 * <p>Such a call normally waits for the other ranks for as long as they take. If an exception is propagating, they may
 * be waiting for this rank and never come. The call then gives up after a few seconds. It throws nothing in that case,
 * because its own exception would replace the program's.
 */
public final class ClosingWait {
    /** Examining the stack takes many milliseconds, so it is skipped if the wait ends sooner than this. */
    private static final Duration BEFORE_EXAMINING = Duration.ofSeconds(1);

    private static final Duration GRACE = Duration.ofSeconds(5);

    private final Class<?> owner;
    private final String call;
    private @Nullable Boolean unwinding;
    private boolean gaveUp;

    /** {@code owner} is the class of the method that the program has called, and {@code call} is its name. */
    public ClosingWait(Class<?> owner, String call) {
        this.owner = owner;
        this.call = call;
    }

    /** Whether a wait has run out or a step has failed while an exception was propagating. */
    public boolean hasGivenUp() {
        return gaveUp;
    }

    /** Waits for an operation, unless the call gives up or has given up. Throws the operation's failure. */
    public void await(Pending pending) {
        try {
            if (mayGoOn(pending::awaitAtMost)) {
                pending.await();
            }
        } finally {
            pending.detach();
        }
    }

    /**
     * Returns true if an event has happened, or if the caller should wait for it without a limit.
     *
     * @param timedWait waits for the event for at most that long, and returns whether it has happened
     */
    public boolean mayGoOn(Predicate<Duration> timedWait) {
        if (!gaveUp
                && !timedWait.test(BEFORE_EXAMINING)
                && isUnwinding()
                && !timedWait.test(GRACE.minus(BEFORE_EXAMINING))) {
            giveUp("the other ranks did not make the call within " + GRACE.toSeconds() + " s");
        }
        return !gaveUp;
    }

    /** Runs a step. If it fails while an exception is propagating, the call gives up instead of throwing. */
    public void run(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            if (!isUnwinding()) {
                throw e;
            }
            giveUp(String.valueOf(e.getMessage()));
        }
    }

    private void giveUp(String reason) {
        if (!gaveUp) {
            gaveUp = true;
            System.getLogger("io.jmpi")
                    .log(
                            System.Logger.Level.WARNING,
                            call + " was called while an exception was propagating, and gives up: " + reason);
        }
    }

    private boolean isUnwinding() {
        if (unwinding == null) {
            unwinding = Unwinding.isUnderWay(owner);
        }
        return unwinding;
    }
}
