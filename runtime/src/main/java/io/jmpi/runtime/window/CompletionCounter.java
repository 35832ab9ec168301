package io.jmpi.runtime.window;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.rma.Completion;
import io.jmpi.mtl.progress.Awaitable;
import org.jspecify.annotations.Nullable;

/** Waits for a number of operations, and keeps the first failure. Used under the engine's lock. */
final class CompletionCounter implements Completion, Awaitable {
    private final @Nullable Completion next;
    private long remaining;
    private @Nullable CompletionStatus failure;
    private String cause = "";

    CompletionCounter(long count) {
        this(count, null);
    }

    /** {@code next} hears once of them all. */
    CompletionCounter(long count, @Nullable Completion next) {
        this.remaining = count;
        this.next = next;
    }

    @Override
    public boolean isDone() {
        return remaining == 0;
    }

    @Override
    public void completed() {
        if (--remaining > 0 || next == null) {
            return;
        }
        if (failure == null) {
            next.completed();
        } else {
            next.failed(failure, cause);
        }
    }

    @Override
    public void failed(CompletionStatus kind, String why) {
        if (failure == null) {
            failure = kind;
            cause = why;
        }
        completed();
    }

    @Nullable
    RmaError trouble() {
        return failure == null ? null : new RmaError(failure, cause);
    }
}
