package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.mr.Domain.Access;
import io.jmpi.ofi.mr.Domain.Refusal;
import io.jmpi.ofi.provider.CacheBounds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Registers memory of any kind with one endpoint, for messages and windows alike. Device memory is tried by dmabuf,
 * then by address; where neither works the caller stages it. Each step down is logged once.
 *
 * <p>Like its endpoint, it is for one thread at a time. A span may end on any thread, though: its registrations are
 * never handed out again, and close in the next call here or in {@code Endpoint.poll}.
 */
public final class Registrar {
    private static final long PROBE_BYTES = 64 << 10;

    /** Borrowed host memory would be registered for each transfer, at two system calls and two commands to the card. */
    private static final long CHEAPER_TO_COPY = 256 << 10;

    /** For memory of which the provider need not be told. */
    private static final Registration UNNEEDED = new Registration() {
        @Override
        public long descriptor() {
            return 0;
        }

        @Override
        public long key() {
            return 0;
        }

        @Override
        public long remoteAddress() {
            return 0;
        }

        @Override
        public RegistrationMethod route() {
            return RegistrationMethod.HOST;
        }

        @Override
        public Registration retain() {
            return this;
        }

        @Override
        public void release() {}
    };

    private final Domain domain;
    private final RegistrationPolicy policy;
    private final FallbackLog log;
    private final RegistrationCache cache;
    private final RegistrationFallback ladder;
    private final InvalidationQueue ended = new InvalidationQueue();
    private final Map<BufferRange, MemoryRegion> pinned = new HashMap<>();
    private final Map<BufferRange, List<MemoryRegion>> exposed = new HashMap<>();
    private long hits;
    private long misses;
    private boolean closed;

    public Registrar(Domain domain, RegistrationPolicy policy, CacheBounds bounds, FallbackLog log) {
        this.domain = domain;
        this.policy = policy;
        this.log = log;
        cache = new RegistrationCache(bounds);
        ladder = new RegistrationFallback(domain, policy, log, cache::removeIdle);
    }

    /** Does as {@link #acquire(Span, long, long)} for borrowed memory, and spares the span where it can. */
    public @Nullable Registration acquire(long address, long length, MemoryLocation location) {
        if (policy.stagesTransfers(location)) {
            return null;
        }
        if (policy.isPlainHost(location, false) && (!domain.needsDescriptors() || length <= CHEAPER_TO_COPY)) {
            return domain.needsDescriptors() ? null : UNNEEDED;
        }
        return acquire(BufferRange.borrowed(address, length, location), 0, length);
    }

    /**
     * Registers part of a span for one transfer, after which the caller releases it. The whole span is registered and
     * kept where that cannot go stale. For host memory that needs no descriptor or has one kept, this allocates
     * nothing.
     *
     * @return null if the memory is to be staged
     */
    public @Nullable Registration acquire(BufferRange span, long offset, long length) {
        Registration registration = findOrRegister(span, offset, length);
        if (registration == null || !span.location().isOnDevice()) {
            return registration;
        }
        try {
            span.location().requireDevice().awaitProgramsCopies();
            return registration;
        } catch (AcceleratorException e) {
            // The staged copy meets the same failure, and reports it to the call that owns the buffer.
            registration.release();
            return null;
        }
    }

    private @Nullable Registration findOrRegister(BufferRange span, long offset, long length) {
        enter(span, offset, length);
        if (length > 0 && policy.stagesTransfers(span.location())) {
            return null;
        }
        if (length == 0 || needsNoDescriptor(span)) {
            return UNNEEDED;
        }
        if (!span.isOwned() && length <= CHEAPER_TO_COPY && policy.isPlainHost(span.location(), span.hasDmabuf())) {
            return null;
        }
        MemoryRegion region = pinned.get(span);
        if (region != null) {
            hits++;
            return region.retain();
        }
        // Memory that is bound to be staged is spared the driver's look-up.
        Object key = policy.objectionToAll(span.location()) == null ? cache.keyOf(span) : null;
        region = key == null ? null : cache.get(key);
        if (region != null) {
            hits++;
            return region.retain();
        }
        misses++;
        return key == null
                ? ladder.register(span, offset, length, Access.LOCAL)
                : registerAndKeep(span, offset, length, key);
    }

    /** How many transfers have found their registration kept. */
    public long hits() {
        return hits;
    }

    /** How many transfers have had to try for a new registration. */
    public long misses() {
        return misses;
    }

    private @Nullable MemoryRegion registerAndKeep(BufferRange span, long offset, long length, Object key) {
        cache.removeFreed();
        MemoryRegion region = ladder.registerToKeep(span, offset, length);
        if (region != null && policy.mayKeep(region.route(), span)) {
            cache.put(key, region);
            ended.watch(span);
        }
        return region;
    }

    /**
     * Opens exactly this part of a span to peers, under a key of its own, until the result is released or the span
     * ends. The descriptor serves local calls too.
     *
     * @return null if the provider cannot reach the memory
     */
    public @Nullable Registration expose(BufferRange span, long offset, long length) {
        enter(span, offset, length);
        if (length == 0) {
            return UNNEEDED;
        }
        MemoryRegion region = ladder.register(span, offset, length, Access.REMOTE);
        if (region != null && span.isOwned()) {
            List<MemoryRegion> regions = exposed.computeIfAbsent(span, _ -> new ArrayList<>());
            regions.removeIf(MemoryRegion::isClosed);
            regions.add(region);
            ended.watch(span);
        }
        return region;
    }

    /**
     * Registers a span now and keeps it registered until it ends, outside the cache's bounds.
     *
     * @return the route that its transfers will take
     * @throws IllegalArgumentException if the span is borrowed, and so never ends
     */
    public RegistrationMethod pin(BufferRange span) {
        if (!span.isOwned()) {
            throw new IllegalArgumentException("Cannot pin " + span + ": nothing would say when it is freed");
        }
        enter(span, 0, span.length());
        if (span.length() == 0 || needsNoDescriptor(span)) {
            return RegistrationMethod.HOST;
        }
        MemoryRegion region = pinned.get(span);
        if (region == null) {
            MemoryRegion cached = cache.get(span);
            region = cached != null ? cached.retain() : ladder.register(span, 0, span.length(), Access.LOCAL);
            if (region == null) {
                return RegistrationMethod.STAGED;
            }
            cache.remove(span);
            region.keep();
            region.release();
            pinned.put(span, region);
            ended.watch(span);
        }
        return region.route();
    }

    private RegistrationMethod routeOf(MemoryLocation location) {
        return policy.firstChoice(location);
    }

    /**
     * The route that such memory really takes, found by allocating a little and registering it. Where its device cannot
     * allocate it, this is the first route that would be tried.
     *
     * @throws AcceleratorException if the allocation fails
     */
    public RegistrationMethod probe(MemoryLocation location) {
        checkOpen();
        Accelerator device = location.device();
        MemoryType kind = location.kind();
        if (device == null || !device.canAllocate(kind)) {
            return routeOf(location);
        }
        long address = device.allocate(kind, PROBE_BYTES);
        try {
            MemoryRegion region =
                    ladder.register(BufferRange.borrowed(address, PROBE_BYTES, location), 0, PROBE_BYTES, Access.LOCAL);
            if (region == null) {
                return RegistrationMethod.STAGED;
            }
            region.release();
            return region.route();
        } finally {
            device.free(kind, address);
        }
    }

    /**
     * Whether the provider hands such memory, once registered, to another process of this host by the driver's IPC. It
     * is never so for unified memory.
     */
    public boolean usesIpc(MemoryLocation location) {
        return policy.usesIpc(location);
    }

    public Registration registerHost(long address, long length) {
        checkOpen();
        if (length == 0 || !domain.needsDescriptors()) {
            return UNNEEDED;
        }
        try {
            forgetEnded();
            return ladder.registerHost(address, length);
        } catch (Refusal e) {
            throw new OfiException(String.valueOf(e.getMessage()));
        }
    }

    /** Ends the registrations of spans that have ended. */
    public void forgetEnded() {
        if (ended.hasNews() && !closed) {
            ended.drain(this::forget);
        }
    }

    private void forget(BufferRange span) {
        cache.remove(span);
        MemoryRegion region = pinned.remove(span);
        if (region != null) {
            region.stopKeeping();
        }
        List<MemoryRegion> regions = exposed.remove(span);
        if (regions != null) {
            regions.forEach(MemoryRegion::close);
        }
    }

    /** Refuses further work. The regions are the domain's to close, after the endpoint that uses them. */
    public void close() {
        closed = true;
        log.leave();
    }

    private boolean needsNoDescriptor(BufferRange span) {
        return !domain.needsDescriptors() && policy.isPlainHost(span.location(), span.hasDmabuf());
    }

    private void enter(BufferRange span, long offset, long length) {
        checkOpen();
        Objects.checkFromIndexSize(offset, length, span.length());
        if (span.hasEnded()) {
            throw new IllegalStateException("Cannot register " + span + ": the memory has been freed");
        }
        forgetEnded();
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("The endpoint is closed");
        }
    }
}
