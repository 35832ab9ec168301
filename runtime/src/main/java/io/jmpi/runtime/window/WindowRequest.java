package io.jmpi.runtime.window;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.rma.Completion;
import io.jmpi.mtl.ServiceRequest;
import io.jmpi.runtime.comm.Waiter;
import org.jspecify.annotations.Nullable;

/** An access to a window as the program sees it: an operation that is awaited like a send or a receive. */
public final class WindowRequest extends ServiceRequest implements Waiter.Transfer {
    /** For one part of an access, what counts the parts. */
    private final @Nullable Completion whole;

    public WindowRequest(int target) {
        this(target, null);
    }

    WindowRequest(int target, @Nullable Completion whole) {
        super(target, false);
        this.whole = whole;
    }

    /** Ends the access, with null for success. Needs the engine's lock. */
    void end(@Nullable Failure failure) {
        if (failure == null) {
            finish(CompletionStatus.DONE, "");
        } else {
            finish(failure.status(), failure.cause());
        }
        if (whole != null) {
            whole.ended(failure);
        }
    }
}
