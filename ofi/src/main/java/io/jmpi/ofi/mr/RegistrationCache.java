package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.ofi.provider.CacheBounds;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Registrations that are kept in case their memory is used again, least recently used first out.
 *
 * <p>Addresses and file descriptors come back with other memory behind them, so neither is ever a key. A key names one
 * allocation, and a later one cannot have it:
 *
 * <ul>
 *   <li>an owned span is its own key;
 *   <li>borrowed device memory has its range together with the driver's buffer id;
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
    private final LinkedHashMap<Object, MemoryRegion> regions =
            new LinkedHashMap<>(16, LOAD_FACTOR, /* accessOrder */ true);
    private long bytes;

    RegistrationCache(CacheBounds bounds) {
        this.bounds = bounds;
    }

    /** The key for the registration of a whole span, or null if that cannot be kept. */
    @Nullable
    Object keyOf(BufferRange span) {
        if (span.hasDmabuf() || bounds.entries() == 0 || span.length() > bounds.bytes()) {
            return null;
        }
        if (span.isOwned()) {
            return span;
        }
        if (!span.location().isOnDevice()) {
            return null;
        }
        Accelerator device = span.location().requireDevice();
        long id = device.bufferId(span.address());
        // A range that is stitched together from several allocations could change in the middle.
        boolean oneAllocation =
                id != Accelerator.NO_BUFFER_ID && id == device.bufferId(span.address() + span.length() - 1);
        return oneAllocation ? new DeviceRange(span.location(), span.address(), span.length(), id) : null;
    }

    @Nullable
    MemoryRegion get(Object key) {
        return regions.get(key);
    }

    /** Keeps a region under a key that has none. One that this pushes out stays open for those who are using it. */
    void put(Object key, MemoryRegion region) {
        region.keep();
        regions.put(key, region);
        bytes += region.length();
        while (regions.size() > bounds.entries() || bytes > bounds.bytes()) {
            remove(regions.firstEntry().getKey());
        }
    }

    void remove(Object key) {
        MemoryRegion region = regions.remove(key);
        if (region != null) {
            letGo(region);
        }
    }

    /** Drops borrowed memory that its owner has freed. It can never be hit, but its dmabuf keeps the device's pages. */
    void removeFreed() {
        removeIf((key, _) -> key instanceof DeviceRange range && range.isFreed());
    }

    /** Returns whether any was idle. */
    boolean removeIdle() {
        return removeIf((_, region) -> !region.isInUse());
    }

    private boolean removeIf(BiPredicate<Object, MemoryRegion> condition) {
        int before = regions.size();
        for (Iterator<Map.Entry<Object, MemoryRegion>> entries =
                        regions.entrySet().iterator();
                entries.hasNext(); ) {
            Map.Entry<Object, MemoryRegion> entry = entries.next();
            MemoryRegion region = entry.getValue();
            if (condition.test(entry.getKey(), region)) {
                entries.remove();
                letGo(region);
            }
        }
        return regions.size() < before;
    }

    private void letGo(MemoryRegion region) {
        bytes -= region.length();
        region.stopKeeping();
    }
}
