package io.jmpi.runtime.window;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.ServiceRequest;
import io.jmpi.runtime.comm.Waiter;
import org.jspecify.annotations.Nullable;

/**
 * An access to a window, which a {@code ProgressCallback} carries out and ends, and which is awaited like any
 * operation.
 */
public final class WindowRequest extends ServiceRequest implements Waiter.Transfer {
    private final @Nullable WindowRequest whole;
    private long partsLeft = 1;
    private CompletionStatus verdict = CompletionStatus.DONE;
    private String why = "";

    public WindowRequest(int target) {
        this(target, null);
    }

    private WindowRequest(int target, @Nullable WindowRequest whole) {
        super(target, false);
        this.whole = whole;
    }

    /** Makes an access that has yet to start end with the last of that many {@linkplain #part parts}. */
    public void divide(long parts) {
        partsLeft = parts;
    }

    public WindowRequest part() {
        return new WindowRequest(peer(), this);
    }

    /** Needs the engine's lock, as does {@link #end(Outcome, String)}. */
    public void end() {
        end(CompletionStatus.DONE, "");
    }

    public void end(CompletionStatus outcome, String cause) {
        if (verdict == CompletionStatus.DONE) {
            verdict = outcome;
            why = cause;
        }
        if (--partsLeft == 0) {
            finish(verdict, why);
            if (whole != null) {
                whole.end(verdict, why);
            }
        }
    }
}
