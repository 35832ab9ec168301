package io.jmpi.btl.memory;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Memory that lasts until its owner has closed it and its last operation has ended. Since jmpi hears of that end, it
 * may keep the memory registered until then.
 */
public abstract class OwnedMemory implements Memory {
    private final BufferRange span;
    private final AtomicInteger users = new AtomicInteger(1);
    private final AtomicBoolean closed = new AtomicBoolean();

    OwnedMemory(BufferRange span) {
        this.span = span;
    }

    /** Gives up the owner's claim. Never waits for operations. */
    public final void close() {
        if (closed.compareAndSet(false, true)) {
            release();
        }
    }

    @Override
    public final BufferRange span() {
        return span;
    }

    @Override
    public final MemoryLocation location() {
        return span.location();
    }

    @Override
    public final Lifetime lifetime() {
        return Lifetime.STABLE;
    }

    @Override
    public final boolean isAlive() {
        return !closed.get();
    }

    @Override
    public final void retain() {
        int count;
        do {
            count = users.get();
            if (count == 0) {
                throw new IllegalStateException("the buffer is closed");
            }
        } while (!users.compareAndSet(count, count + 1));
    }

    @Override
    public final void release() {
        if (users.decrementAndGet() == 0) {
            span.end();
            free();
        }
    }

    /** Runs once, on whichever thread was the last user. */
    abstract void free();
}
