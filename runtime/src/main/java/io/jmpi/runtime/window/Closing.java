package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.Window;
import io.jmpi.runtime.coll.InternalCollective;
import io.jmpi.runtime.comm.Unwinding;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One call that closes a window.
 *
 * <p>It normally waits for the other ranks for as long as they take, since they may still access this rank's memory. If
 * an exception is closing the window, they may be waiting for this rank and never come. So then, and for an interrupted
 * thread, it waits only briefly, and otherwise {@linkplain Abandonment abandons} the window.
 */
public final class Closing {
    /** How long the other ranks get if an exception or an interrupt is closing the window. */
    private static final long GRACE_SECONDS = 5;

    private final WindowCore window;
    private final Epochs epochs;
    private long deadline;
    private boolean interrupted;
    private boolean nested;

    /** Whether the grace period has run out in this very call. */
    private boolean gaveUp;

    private @Nullable Boolean unwinding;

    private Closing(WindowCore window, Epochs epochs) {
        this.window = window;
        this.epochs = epochs;
    }

    /** Ends the window together with the other ranks. It is over here even if this throws. */
    public static void run(WindowCore window, Epochs epochs) {
        if (window.beginClosing()) {
            new Closing(window, epochs).close();
        }
    }

    private void close() {
        boolean brokenBefore = window.abandonment.hasHappened() || window.collectives.isBroken();
        // The windows that one exception closes in turn share one grace period.
        nested = window.service.hasJustAbandoned();
        boolean followsAnother = window.service.isAwaitingCause();
        MpiException failedAccess = null;
        MpiException failedBarrier = null;
        boolean together = false;
        try {
            failedAccess = epochs.finish(window.targets, "close");
            // A rank that waits for one of our locks would never come.
            epochs.releaseAll();
            window.locked(window::unmap);
            awaitOthers();
            together = true;
        } catch (MpiException e) {
            failedBarrier = e;
        } catch (Error e) {
            throw window.engine.stopAfter(e);
        } finally {
            epochs.releaseAll();
            window.end(together);
        }
        if (failedBarrier != null) {
            if ((!isUnwinding() || brokenBefore) && !nested) {
                window.abandonment.awaitCause(failedBarrier);
            }
            if (followsAnother) {
                window.service.noteConsequence();
            }
            window.service.noteAbandonment();
        } else if (followsAnother && isUnwinding()) {
            // The rank with the cause was slow, and has only now closed this outer window.
            window.abandonment.awaitFailure();
        }
        report(failedAccess, failedBarrier);
    }

    private void awaitOthers() {
        deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(nested ? 0 : GRACE_SECONDS);
        interrupted = Thread.interrupted();
        try {
            window.collectives.barrier(
                    InternalCollective.CLOSE_WINDOW, window.targets.getFirst().window, this::checkDeadline);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void checkDeadline() {
        if (System.nanoTime() - deadline < 0) {
            return;
        }
        if (interrupted) {
            throw window.waiter.interrupted("the close of a window");
        }
        if (isUnwinding()) {
            gaveUp = !nested;
            throw new MpiException("an exception closed a window at rank " + window.service.rank.rank()
                    + ", and the other ranks did not close it within " + GRACE_SECONDS + " s");
        }
        // This also frees an exception that could not be seen, as in a class that an agent has rewritten.
        if (window.service.rank.hangReports().isJobDeadlocked()) {
            throw new MpiException("rank " + window.service.rank.rank()
                    + " closed a window while the other ranks were waiting for it; close it on all ranks together");
        }
    }

    /** An exception from a {@code finally} block would replace the one that is propagating, so none is thrown then. */
    private void report(@Nullable MpiException failedAccess, @Nullable MpiException failedBarrier) {
        MpiException failure = failedBarrier != null ? failedBarrier : failedAccess;
        if (failure == null) {
            return;
        }
        if (!isUnwinding()) {
            throw failedBarrier == null ? failure : Epochs.withSuppressed(failedBarrier, failedAccess);
        }
        if (gaveUp || failedBarrier == null) {
            System.getLogger("io.jmpi").log(System.Logger.Level.WARNING, String.valueOf(failure.getMessage()));
        }
    }

    private boolean isUnwinding() {
        if (unwinding == null) {
            unwinding = Unwinding.isUnderWay(Window.class);
        }
        return unwinding;
    }
}
