package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.mr.OfiDomain.Access;
import io.jmpi.ofi.mr.OfiDomain.Refusal;
import io.jmpi.ofi.provider.CacheBounds;
import io.jmpi.sys.FallbackLog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Registers memory of any kind with one endpoint, for messages and windows alike. Device memory is tried by dmabuf,
 * then by address; where neither works the caller stages it. Each fallback is logged once.
 *
 * <p>Like its endpoint, it is for one thread at a time. A range may end on any thread, though: its registrations are
 * never handed out again, and close in the next call here or in {@code Endpoint.poll}.
 */
public final class Registrar {
    private static final long PROBE_BYTES = 64 << 10;

    /** Up to this length, copying borrowed host memory costs less than registering it for one transfer. */
    public static final long CHEAPER_TO_COPY = 256 << 10;

    private final OfiDomain domain;
    private final RegistrationPolicy policy;
    private final FallbackLog log;
    private final RegistrationCache cache;
    private final RegistrationFallback fallback;
    private final Map<BufferRange, Registration> pinned = new HashMap<>();
    private final Map<BufferRange, List<Registration>> exposed = new HashMap<>();

    /** Hands the ranges that have been freed, on any thread, to the thread that may call the domain. */
    private final Queue<BufferRange> ended = new ConcurrentLinkedQueue<>();

    private HeldRanges held = new HeldRanges();
    private long hits;
    private long misses;
    private boolean closed;

    /** A record, so that a range that is registered many times holds one listener. */
    private record EndListener(Queue<BufferRange> ended, BufferRange range) implements Runnable {
        @Override
        public void run() {
            ended.add(range);
        }
    }

    public Registrar(OfiDomain domain, RegistrationPolicy policy, CacheBounds bounds, FallbackLog log) {
        this.domain = domain;
        this.policy = policy;
        this.log = log;
        cache = new RegistrationCache(bounds);
        fallback = new RegistrationFallback(domain, policy, log, cache::removeIdle);
    }

    /** Has borrowed memory that lies in one of these ranges registered only once. */
    public void use(HeldRanges ranges) {
        held = ranges;
    }

    /**
     * As the other {@code acquire}, for borrowed memory. Plain host memory that is not registered allocates nothing.
     */
    public @Nullable Registration acquire(long address, long length, MemoryLocation location, long total) {
        if (policy.stagesTransfers(location)) {
            fallback.reportStagedTransfers(location);
            return null;
        }
        if (policy.isPlainHost(location, false)) {
            if (!domain.needsDescriptors) {
                return Registration.UNNEEDED;
            }
            if (total <= CHEAPER_TO_COPY && held.containing(address, length) == null) {
                return null;
            }
        }
        return acquire(BufferRange.borrowed(address, length, location), 0, length, total);
    }

    /**
     * Registers part of a range for one transfer, which must wait until the result {@linkplain Registration#isReady is
     * ready} and then release it. The whole range is registered and kept where that cannot go stale. For host memory
     * that needs no descriptor or has one kept, this allocates nothing.
     *
     * @param total the length of the whole transfer, of which other NICs may move other parts
     * @return null if the memory is to be staged
     */
    public @Nullable Registration acquire(BufferRange range, long offset, long length, long total) {
        Registration registration = findOrRegister(range, offset, length, total);
        if (registration == null || length == 0 || !range.location().isOnDevice()) {
            return registration;
        }
        try {
            registration.follow(range.location().requireDevice().programsCopies());
            var _ = registration.isReady(); // throws if the device has failed already
            return registration;
        } catch (AcceleratorException e) {
            // The staged copy meets the same failure, and reports it to the call that owns the buffer.
            registration.release();
            return null;
        }
    }

    private @Nullable Registration findOrRegister(BufferRange range, long offset, long length, long total) {
        enter(range, offset, length);
        if (length > 0 && policy.stagesTransfers(range.location())) {
            fallback.reportStagedTransfers(range.location());
            return null;
        }
        if (length == 0 || needsNoDescriptor(range)) {
            return Registration.UNNEEDED;
        }
        BufferRange whole = heldAround(range);
        if (whole == null
                && !range.isOwned()
                && total <= CHEAPER_TO_COPY
                && policy.isPlainHost(range.location(), range.hasDmabuf())) {
            return null;
        }
        Registration region = pinned.get(range);
        // Finding the key may call the driver, which is pointless for memory that will be staged.
        Object key = region == null && policy.objectionToAll(range.location()) == null ? cache.keyOf(range) : null;
        region = key == null ? region : cache.get(key);
        region = region != null || whole == null ? region : cache.get(whole);
        if (region != null) {
            hits++;
            return region.retain();
        }
        misses++;
        if (key != null) {
            cache.removeFreed();
        }
        region = whole == null
                ? fallback.register(range, offset, length, Access.LOCAL, /* toKeep */ key != null)
                : fallback.register(whole, range.address() - whole.address() + offset, length, Access.LOCAL, true);
        if (region != null && key != null && policy.mayKeep(region.method(), range)) {
            keep(key, region, range);
        } else if (region != null && whole != null) {
            keep(whole, region, whole);
        }
        return region;
    }

    /**
     * The held range whose registration can serve a borrowed one, or null. On a device it must be the same memory,
     * since the cache may go on to keep the registration under that memory's own key.
     */
    private @Nullable BufferRange heldAround(BufferRange range) {
        BufferRange whole =
                range.isOwned() || range.hasDmabuf() ? null : held.containing(range.address(), range.length());
        return whole == null
                        || cache.keyOf(whole) == null
                        || (range.location().isOnDevice() && whole.length() != range.length())
                ? null
                : whole;
    }

    private void keep(Object key, Registration region, BufferRange untilEndOf) {
        cache.put(key, region);
        untilEndOf.onEnd(new EndListener(ended, untilEndOf));
    }

    /** How many transfers have found their registration kept. */
    public long hits() {
        return hits;
    }

    /** How many transfers have had to try for a new registration. */
    public long misses() {
        return misses;
    }

    /**
     * Opens exactly this part of a range to peers, under a key of its own, until the result is released or the range
     * ends. The descriptor serves local calls too.
     *
     * @return null if the provider cannot reach the memory
     */
    public @Nullable Registration expose(BufferRange range, long offset, long length) {
        enter(range, offset, length);
        if (length == 0) {
            return Registration.UNNEEDED;
        }
        Registration region = fallback.register(range, offset, length, Access.REMOTE, false);
        if (region != null && range.isOwned()) {
            List<Registration> regions = exposed.computeIfAbsent(range, _ -> new ArrayList<>());
            regions.removeIf(Registration::isClosed);
            regions.add(region);
            range.onEnd(new EndListener(ended, range));
        }
        return region;
    }

    /**
     * Registers a range now and keeps it registered until it ends, outside the cache's bounds.
     *
     * @throws IllegalArgumentException if the range is borrowed, and so never ends
     */
    public void pin(BufferRange range) {
        if (!range.isOwned()) {
            throw new IllegalArgumentException("Cannot pin " + range + ": nothing would say when it is freed");
        }
        enter(range, 0, range.length());
        if (range.length() == 0 || needsNoDescriptor(range) || pinned.containsKey(range)) {
            return;
        }
        Registration cached = cache.get(range);
        Registration region =
                cached != null ? cached.retain() : fallback.register(range, 0, range.length(), Access.LOCAL, false);
        if (region != null) {
            cache.remove(range);
            region.keep();
            region.release();
            pinned.put(range, region);
            range.onEnd(new EndListener(ended, range));
        }
    }

    /**
     * The method that such memory really takes, found by allocating a little and registering it. Where its device
     * cannot allocate it, this is the first method that would be tried.
     *
     * @throws AcceleratorException if the allocation fails
     */
    public RegistrationMethod probe(MemoryLocation location) {
        checkOpen();
        Accelerator device = location.device();
        MemoryType kind = location.kind();
        if (device == null || !device.canAllocate(kind)) {
            return policy.firstChoice(location);
        }
        long address = device.allocate(kind, PROBE_BYTES);
        try {
            Registration region = fallback.register(
                    BufferRange.borrowed(address, PROBE_BYTES, location), 0, PROBE_BYTES, Access.LOCAL, false);
            if (region == null) {
                return RegistrationMethod.STAGED;
            }
            region.release();
            return region.method();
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

    /**
     * Registers a transport's own host memory. This costs nothing where the provider needs no descriptors.
     *
     * @throws OfiException if the provider refuses
     */
    public Registration registerHost(long address, long length) {
        checkOpen();
        if (length == 0 || !domain.needsDescriptors) {
            return Registration.UNNEEDED;
        }
        try {
            forgetEnded();
            return fallback.submit(OfiDomain.Request.ofHost(address, length));
        } catch (Refusal e) {
            throw new OfiException(String.valueOf(e.getMessage()));
        }
    }

    /** Ends the registrations of ranges that have ended. */
    public void forgetEnded() {
        for (BufferRange range = ended.poll(); range != null && !closed; range = ended.poll()) {
            forget(range);
        }
    }

    private void forget(BufferRange range) {
        cache.remove(range);
        Registration region = pinned.remove(range);
        if (region != null) {
            region.stopKeeping();
        }
        List<Registration> regions = exposed.remove(range);
        if (regions != null) {
            regions.forEach(Registration::close);
        }
    }

    /** Refuses further work. The regions are the domain's to close, after the endpoint that uses them. */
    public void close() {
        closed = true;
        domain.shutDown();
        log.leave();
    }

    private boolean needsNoDescriptor(BufferRange range) {
        return !domain.needsDescriptors && policy.isPlainHost(range.location(), range.hasDmabuf());
    }

    private void enter(BufferRange range, long offset, long length) {
        checkOpen();
        Objects.checkFromIndexSize(offset, length, range.length());
        if (range.hasEnded()) {
            throw new IllegalStateException("Cannot register " + range + ": the memory has been freed");
        }
        forgetEnded();
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("The endpoint is closed");
        }
    }
}
