package io.jmpi.runtime.window;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.rma.Completion;
import io.jmpi.mtl.progress.Awaitable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Waits for a number of operations, and keeps the first failure. Used under the engine's lock. */
final class CompletionCounter implements Completion, Awaitable {
    private final int peer;
    private final Consumer<@Nullable Failure> next;
    private long remaining;
    private @Nullable Failure failure;

    /** Takes {@code RankMap.NONE} for operations that go to several peers. */
    CompletionCounter(int peer, long count) {
        this(peer, count, _ -> {});
    }

    /** {@code next} gets the first failure, or null, when the last operation has ended. */
    CompletionCounter(int peer, long count, Consumer<@Nullable Failure> next) {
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
        if (--remaining == 0) {
            next.accept(failure);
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
