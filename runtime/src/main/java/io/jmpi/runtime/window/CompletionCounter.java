package io.jmpi.runtime.window;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.rma.Completion;
import io.jmpi.mtl.progress.Awaitable;
import org.jspecify.annotations.Nullable;

/** Waits for a number of operations, and keeps the first failure. Used under the engine's lock. */
final class CompletionCounter implements Completion, Awaitable {
    private final int peer;
    private final @Nullable Completion next;
    private long remaining;
    private @Nullable Failure failure;

    /** Takes {@code RankMap.NONE} for operations that go to several peers. */
    CompletionCounter(int peer, long count) {
        this(peer, count, null);
    }

    /** {@code next} is told once, when the last operation has ended. */
    CompletionCounter(int peer, long count, @Nullable Completion next) {
        this.peer = peer;
        this.remaining = count;
        this.next = next;
    }

    @Override
    public boolean isDone() {
        return remaining == 0;
    }

    @Override
    public void completed() {
        if (--remaining == 0 && next != null) {
            next.ended(failure);
        }
    }

    @Override
    public void failed(CompletionStatus status, String cause) {
        if (failure == null) {
            failure = new Failure(status, peer, cause);
        }
        completed();
    }

    @Nullable
    Failure failure() {
        return failure;
    }
}
