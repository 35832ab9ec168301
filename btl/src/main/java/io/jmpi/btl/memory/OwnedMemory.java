package io.jmpi.btl.memory;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Memory that lasts until its owner has closed it and its last operation has ended. jmpi knows when that is, so it
 * may keep the memory registered until then.
 */
public abstract class OwnedMemory implements Memory {
    private final BufferRange range;
    private final AtomicInteger users = new AtomicInteger(1);
    private final AtomicBoolean closed = new AtomicBoolean();

    OwnedMemory(BufferRange range) {
        this.range = range;
    }

    /** Gives up the owner's claim. Never waits for operations. */
    public final void close() {
        if (closed.compareAndSet(false, true)) {
            release(true);
        }
    }

    @Override
    public final BufferRange range() {
        return range;
    }

    @Override
    public final MemoryLocation location() {
        return range.location();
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
        release(false);
    }

    /**
     * Runs once, on whichever thread was the last user.
     *
     * @param byOwner false if the last user was an operation, which may end under a rank's lock
     */
    abstract void free(boolean byOwner);

    private void release(boolean byOwner) {
        if (users.decrementAndGet() == 0) {
            range.end();
            free(byOwner);
        }
    }
}
