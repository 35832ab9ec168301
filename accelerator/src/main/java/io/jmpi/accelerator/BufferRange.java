package io.jmpi.accelerator;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A whole contiguous buffer that a NIC or a peer may be given, and what is known of how long it lives. That
 * decides whether its registration may be kept. Thread-safe; equal only to itself.
 */
public final class BufferRange {

    private final long address;
    private final long length;
    private final MemoryLocation location;
    private final @Nullable Lifetime lifetime;
    private final @Nullable Dmabuf dmabuf;

    private BufferRange(
            long address, long length, MemoryLocation location, @Nullable Lifetime lifetime, @Nullable Dmabuf dmabuf) {
        this.address = address;
        this.length = length;
        this.location = location;
        this.lifetime = lifetime;
        this.dmabuf = dmabuf;
    }

    /** Memory that its owner frees without telling jmpi. Its registration can be kept only under a buffer id. */
    public static BufferRange borrowed(long address, long length, MemoryLocation location) {
        return new BufferRange(address, length, location, null, null);
    }

    /** Memory that was allocated here or explicitly registered, and so lives until {@link #end}. */
    public static BufferRange owned(long address, long length, MemoryLocation location) {
        return new BufferRange(address, length, location, new Lifetime(), null);
    }

    /**
     * The same memory, which ends together with this range, to be registered through the user's own dmabuf.
     *
     * @param fd stays the user's to close
     * @param offset where in the dmabuf this range starts
     */
    public BufferRange withDmabuf(int fd, long offset) {
        if (fd < 0 || offset < 0) {
            throw new IllegalArgumentException(
                    "A dmabuf needs a descriptor and an offset of at least 0, not " + fd + " and " + offset);
        }
        return new BufferRange(address, length, location, lifetime, Dmabuf.lent(fd, offset));
    }

    public long address() {
        return address;
    }

    public long length() {
        return length;
    }

    public MemoryLocation location() {
        return location;
    }

    public boolean isOwned() {
        return lifetime != null;
    }

    public boolean hasDmabuf() {
        return dmabuf != null;
    }

    /** The user's dmabuf from {@code offset} bytes into this range, or null if there is none. It needs no closing. */
    public @Nullable Dmabuf dmabufAt(long offset) {
        return dmabuf == null ? null : Dmabuf.lent(dmabuf.fd(), dmabuf.offset() + offset);
    }

    /** The owner calls this before it frees the memory. It does nothing the second time, or to a borrowed range. */
    public void end() {
        if (lifetime != null) {
            lifetime.end().forEach(Runnable::run);
        }
    }

    public boolean hasEnded() {
        return lifetime != null && lifetime.ended;
    }

    /**
     * Has {@code action} run once, on the thread that ends this range, or at once if it has ended. Equal actions count
     * as one. A borrowed range never ends, and drops the action.
     */
    public void onEnd(Runnable action) {
        if (lifetime != null && !lifetime.defer(action)) {
            action.run();
        }
    }

    @Override
    public String toString() {
        return length + " bytes at 0x" + Long.toHexString(address) + " in " + location;
    }

    /** Hands the actions back instead of running them, so that none runs under its lock. */
    private static final class Lifetime {
        private final Set<Runnable> actions = new LinkedHashSet<>();
        private volatile boolean ended;

        synchronized boolean defer(Runnable action) {
            if (!ended) {
                actions.add(action);
            }
            return !ended;
        }

        synchronized List<Runnable> end() {
            ended = true;
            List<Runnable> due = List.copyOf(actions);
            actions.clear();
            return due;
        }
    }
}
