package io.jmpi.runtime.window;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.ServiceRequest;
import io.jmpi.runtime.comm.Waiter;
import org.jspecify.annotations.Nullable;

/** An access to a window as the program sees it: an operation that is awaited like a send or a receive. */
public final class WindowRequest extends ServiceRequest implements Waiter.Transfer {
    private final @Nullable WindowRequest whole;
    private long partsLeft = 1;
    private @Nullable Failure firstFailure;

    public WindowRequest(int target) {
        this(target, null);
    }

    private WindowRequest(int target, @Nullable WindowRequest whole) {
        super(target, false);
        this.whole = whole;
    }

    /** Makes an access that has yet to start end with the last of that many {@linkplain #part parts}. */
    void divide(long parts) {
        partsLeft = parts;
    }

    WindowRequest part() {
        return new WindowRequest(peer(), this);
    }

    /** Ends the access or one of its parts, with null for success. Needs the engine's lock. */
    void end(@Nullable Failure failure) {
        firstFailure = firstFailure == null ? failure : firstFailure;
        if (--partsLeft > 0) {
            return;
        }
        if (firstFailure == null) {
            finish(CompletionStatus.DONE, "");
        } else {
            finish(firstFailure.status(), firstFailure.cause());
        }
        if (whole != null) {
            whole.end(firstFailure);
        }
    }
}
