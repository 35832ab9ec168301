package io.jmpi.mtl.memory;

import io.jmpi.accelerator.Location;
import io.jmpi.accelerator.Span;
import io.jmpi.btl.Bulk;
import io.jmpi.btl.Raw;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The user's own host memory, on or off the Java heap. FFM offers no way to hold its arena open across calls. */
public final class SegmentMemory implements Memory {
    /** A thread that never runs, and so owns nothing: FFM tells a confined segment only by who may not touch it. */
    private static final Thread STRANGER = stranger();

    private final MemorySegment segment;
    private final Lifetime lifetime;
    private final long address;
    private final Location location;

    /** Made at the first long copy. */
    private @Nullable Backing backing;

    /** Native memory that no arena can free, so a copy has nothing to check. */
    private final boolean permanent;

    public SegmentMemory(MemorySegment segment) {
        this(segment, Location.HOST);
    }

    SegmentMemory(MemorySegment segment, Location location) {
        this.segment = segment;
        this.location = location;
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
    public boolean isReadOnly() {
        return segment.isReadOnly();
    }

    @Override
    public Location location() {
        return location;
    }

    @Override
    public @Nullable Span span() {
        return permanent ? Span.borrowed(address, segment.byteSize(), location) : null;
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
        if (suitsBulk(length)) {
            Bulk.copy(segment, offset, to, length);
        } else if (permanent) {
            Raw.copy(address + offset, to, length);
        } else {
            Raw.copy(segment, offset, to, length);
        }
    }

    @Override
    public void copyFrom(long from, long offset, long length) {
        if (suitsBulk(length)) {
            Bulk.copy(from, segment, offset, length);
        } else if (permanent) {
            Raw.copy(from, address + offset, length);
        } else {
            Raw.copy(from, segment, offset, length);
        }
    }

    @Override
    public boolean suitsBulk(long length) {
        return length >= Bulk.MIN_LENGTH && (!segment.isNative() || backing().isAnonymous(length));
    }

    private Backing backing() {
        Backing known = backing;
        if (known == null) {
            known = new Backing(address, segment.byteSize());
            backing = known;
        }
        return known;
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
