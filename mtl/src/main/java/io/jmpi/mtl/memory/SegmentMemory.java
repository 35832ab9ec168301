package io.jmpi.mtl.memory;

import io.jmpi.btl.Raw;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The user's own memory, on or off the Java heap. FFM offers no way to hold its arena open across calls. */
public final class SegmentMemory implements Memory {
    /** A thread that never runs, and so owns nothing: FFM tells a confined segment only by who may not touch it. */
    private static final Thread STRANGER = stranger();

    private final MemorySegment segment;
    private final Lifetime lifetime;
    private final long address;

    /** Native memory that no arena can free, so a copy has nothing to check. */
    private final boolean permanent;

    public SegmentMemory(MemorySegment segment) {
        this.segment = segment;
        this.lifetime = lifetimeOf(segment);
        this.address = segment.isNative() ? segment.address() : NOWHERE;
        this.permanent = lifetime == Lifetime.STABLE && address != NOWHERE;
    }

    @Override
    public Lifetime lifetime() {
        return lifetime;
    }

    @Override
    public boolean isAlive() {
        return lifetime == Lifetime.STABLE || segment.scope().isAlive();
    }

    @Override
    public long address() {
        return address;
    }

    @Override
    public MemorySegment segment() {
        return segment;
    }

    @Override
    public void copyTo(long offset, long to, long length) {
        if (permanent) {
            Raw.copy(address + offset, to, length);
        } else {
            Raw.copy(segment, offset, to, length);
        }
    }

    @Override
    public void copyFrom(long from, long offset, long length) {
        if (permanent) {
            Raw.copy(from, address + offset, length);
        } else {
            Raw.copy(from, segment, offset, length);
        }
    }

    private static Lifetime lifetimeOf(MemorySegment segment) {
        if (!segment.isNative() || segment.scope().equals(Arena.global().scope())) {
            return Lifetime.STABLE;
        }
        // Automatic arenas and direct buffers cannot be told from shared arenas, so they count as closable too.
        return segment.isAccessibleBy(STRANGER) ? Lifetime.CLOSABLE : Lifetime.CONFINED;
    }

    private static Thread stranger() {
        Thread thread = new Thread(null, null, "jmpi-stranger", 0, false);
        thread.setContextClassLoader(null);
        return thread;
    }
}
