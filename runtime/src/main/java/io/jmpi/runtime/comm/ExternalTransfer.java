package io.jmpi.runtime.comm;

import io.jmpi.mtl.progress.Awaitable;

/** Marks any wait as a {@link Waiter.Transfer}. */
public record ExternalTransfer(Awaitable awaited) implements Waiter.Transfer {
    @Override
    public boolean isDone() {
        return awaited.isDone();
    }
}
