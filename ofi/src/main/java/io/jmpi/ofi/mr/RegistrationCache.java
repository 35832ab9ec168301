package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.ofi.provider.CacheBounds;
import java.util.LinkedHashMap;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Registrations that are kept in case their memory is used again. The least recently used one is evicted first.
 *
 * <p>Addresses and file descriptors are reused for other memory, so neither is ever a key by itself. A key names one
 * allocation, and a later one cannot have it:
 *
 * <ul>
 *   <li>an owned range is its own key;
 *   <li>borrowed device memory has its address and length together with the driver's buffer id;
 *   <li>borrowed host memory and a user's dmabuf have no key, and bypass the cache.
 * </ul>
 */
final class RegistrationCache {
    private record DeviceRange(MemoryLocation location, long address, long length, long bufferId) {
        boolean isFreed() {
            return location.requireDevice().bufferId(address) != bufferId;
        }
    }

    private static final float LOAD_FACTOR = 0.75f;

    private final CacheBounds bounds;
    private final LinkedHashMap<Object, Registration> regions =
            new LinkedHashMap<>(16, LOAD_FACTOR, /* accessOrder */ true);
    private long bytes;

    RegistrationCache(CacheBounds bounds) {
        this.bounds = bounds;
    }

    /** The key for the registration of a whole range, or null if that cannot be kept. */
    @Nullable
    Object keyOf(BufferRange range) {
        if (range.hasDmabuf() || bounds.entries() == 0 || range.length() > bounds.bytes()) {
            return null;
        }
        if (range.isOwned()) {
            return range;
        }
        if (!range.location().isOnDevice()) {
            return null;
        }
        Accelerator device = range.location().requireDevice();
        long id = device.bufferId(range.address());
        // A range that is stitched together from several allocations could change in the middle.
        boolean oneAllocation =
                id != Accelerator.NO_BUFFER_ID && id == device.bufferId(range.address() + range.length() - 1);
        return oneAllocation ? new DeviceRange(range.location(), range.address(), range.length(), id) : null;
    }

    @Nullable
    Registration get(Object key) {
        return regions.get(key);
    }

    /** Keeps a region under a key that has none. One that this pushes out stays open for those who are using it. */
    void put(Object key, Registration region) {
        region.keep();
        regions.put(key, region);
        bytes += region.length();
        while (regions.size() > bounds.entries() || bytes > bounds.bytes()) {
            remove(regions.firstEntry().getKey());
        }
    }

    void remove(Object key) {
        Registration region = regions.remove(key);
        if (region != null) {
            onRemoved(region);
        }
    }

    /** Drops borrowed memory that its owner has freed. It can never be hit, but its dmabuf keeps the device's pages. */
    void removeFreed() {
        removeIf((key, _) -> key instanceof DeviceRange borrowed && borrowed.isFreed());
    }

    /** Returns whether any was idle. */
    boolean removeIdle() {
        return removeIf((_, region) -> !region.isInUse());
    }

    private boolean removeIf(BiPredicate<Object, Registration> condition) {
        return regions.entrySet().removeIf(entry -> {
            boolean removed = condition.test(entry.getKey(), entry.getValue());
            if (removed) {
                onRemoved(entry.getValue());
            }
            return removed;
        });
    }

    private void onRemoved(Registration region) {
        bytes -= region.length();
        region.stopKeeping();
    }
}
