package io.jmpi.runtime.window;

import io.jmpi.MpiException;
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
final class Closing {
    /** How long the other ranks get if an exception or an interrupt is closing the window. */
    private static final long GRACE_SECONDS = 5;

    private final WindowCore window;
    private final Class<?> api;
    private long deadline;
    private boolean interrupted;

    /** Whether the same exception has just abandoned another window. */
    private boolean nested;

    /** Whether the grace period has run out in this very call. */
    private boolean gaveUp;

    private @Nullable Boolean unwinding;

    Closing(WindowCore window, Class<?> api) {
        this.window = window;
        this.api = api;
    }

    void close() {
        boolean brokenBefore = window.abandonment.hasHappened() || window.collectives.isBroken();
        // The windows that one exception closes in turn share one grace period.
        nested = window.service.hasJustAbandoned();
        boolean followsAnother = window.service.isAwaitingCause();
        MpiException failedAccess = null;
        MpiException failedBarrier = null;
        boolean together = false;
        try {
            failedAccess = window.epochs.flushEachUninterruptibly(window.targets, "close");
            // A rank that waits for one of our locks would never reach the barrier.
            window.epochs.releaseAll();
            window.locked(window::unmap);
            awaitOthers();
            together = true;
        } catch (MpiException e) {
            failedBarrier = e;
        } catch (Error e) {
            throw window.engine.stopAfter(e);
        } finally {
            window.epochs.releaseAll();
            window.end(together);
        }
        if (failedBarrier != null) {
            if ((!isUnwinding() || brokenBefore) && !nested) {
                window.abandonment.awaitCause(failedBarrier);
            }
            if (followsAnother) {
                window.service.recordConsequence();
            }
            window.service.recordAbandonment();
        } else if (followsAnother && isUnwinding()) {
            // The rank that threw first was slow, and has only now closed this outer window. Let it report first.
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
        // This also covers an exception that cannot be detected, as in a class that a Java agent has rewritten.
        if (window.service.rank.idleDetector.isJobDeadlocked()) {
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
            unwinding = Unwinding.isUnderWay(api);
        }
        return unwinding;
    }
}
