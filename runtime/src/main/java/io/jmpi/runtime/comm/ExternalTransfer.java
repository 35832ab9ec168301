package io.jmpi.runtime.comm;

import io.jmpi.mtl.progress.Awaitable;

/**
 * Marks a wait for data that moves without the engine's knowledge, as a window's accesses through a fabric do. Such a
 * wait ends by itself however long it takes, so it is never part of a deadlock.
 */
public record ExternalTransfer(Awaitable awaited) implements Awaitable {
    @Override
    public boolean isDone() {
        return awaited.isDone();
    }
}
