package io.jmpi.btl.memory;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.sys.Memcpy;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The user's own host memory, on or off the Java heap. FFM offers no way to hold its arena open across calls. */
public final class SegmentMemory implements Memory {
    /** A thread that never runs. FFM reveals that a segment is confined only by denying another thread access. */
    private static final Thread OTHER_THREAD = unstartedThread();

    private final MemorySegment segment;
    private final Lifetime lifetime;
    private final long address;
    private final MemoryLocation location;

    /** Null if no file can lie behind the memory. */
    private final @Nullable MappingProbe probe;

    /** Native memory that no arena can free, so a copy has nothing to check. */
    private final boolean permanent;

    /** Memory that jmpi made itself, and that is therefore not a mapped file. */
    public SegmentMemory(MemorySegment segment) {
        this(segment, MemoryLocation.HOST, false);
    }

    SegmentMemory(MemorySegment segment, MemoryLocation location, boolean mayBeFile) {
        this.probe = mayBeFile ? new MappingProbe(segment) : null;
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
    public MemoryLocation location() {
        return location;
    }

    @Override
    public @Nullable BufferRange range() {
        return permanent && !isMappedFile() ? BufferRange.borrowed(address, segment.byteSize(), location) : null;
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
        boolean anonymous = isAnonymous(length);
        boolean keepInterrupt = mustKeepInterrupt();
        try {
            if (anonymous && length >= Memcpy.MIN_LENGTH) {
                Memcpy.copy(segment, offset, to, length);
            } else if (permanent) {
                NativeMemory.copy(address + offset, to, length);
            } else {
                NativeMemory.copy(segment, offset, to, length);
            }
            if (!anonymous) {
                AccessFaults.deliverPending();
            }
        } catch (IllegalStateException | InternalError stopped) {
            throw AccessFaults.translate(stopped, keepInterrupt);
        }
    }

    @Override
    public void copyFrom(long from, long offset, long length) {
        boolean anonymous = isAnonymous(length);
        boolean keepInterrupt = mustKeepInterrupt();
        try {
            if (anonymous && length >= Memcpy.MIN_LENGTH) {
                Memcpy.copy(from, segment, offset, length);
            } else if (permanent) {
                NativeMemory.copy(from, address + offset, length);
            } else {
                NativeMemory.copy(from, segment, offset, length);
            }
            if (!anonymous) {
                AccessFaults.deliverPending();
            }
        } catch (IllegalStateException | InternalError stopped) {
            throw AccessFaults.translate(stopped, keepInterrupt);
        }
    }

    @Override
    public boolean suitsMemcpy(long length) {
        return length >= Memcpy.MIN_LENGTH && isAnonymous(length);
    }

    @Override
    public boolean isMappedFile() {
        return probe != null && probe.isFile();
    }

    @Override
    public boolean mustProbe() {
        return probe != null && probe.mustAsk();
    }

    @Override
    public void checkFaults(long length) {
        if (!isAnonymous(length)) {
            AccessFaults.deliverPending();
        }
    }

    /** The JVM interrupts a copy only if another thread closes its arena, so any other interrupt is the program's. */
    private boolean mustKeepInterrupt() {
        return lifetime != Lifetime.CLOSABLE || Thread.currentThread().isInterrupted();
    }

    private boolean isAnonymous(long copyLength) {
        return probe == null || probe.isAnonymous(copyLength);
    }

    private static Lifetime lifetimeOf(MemorySegment segment) {
        if (!segment.isNative() || segment.scope().equals(Arena.global().scope())) {
            return Lifetime.STABLE;
        }
        // Automatic arenas and direct buffers cannot be told from shared arenas, so they count as closable too.
        return segment.isAccessibleBy(OTHER_THREAD) ? Lifetime.CLOSABLE : Lifetime.CONFINED;
    }

    private static Thread unstartedThread() {
        Thread thread = new Thread(null, null, "jmpi-never-started", 0, false);
        thread.setContextClassLoader(null);
        return thread;
    }
}
