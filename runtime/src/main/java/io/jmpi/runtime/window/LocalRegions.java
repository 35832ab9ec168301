package io.jmpi.runtime.window;

import io.jmpi.runtime.datatype.BufferRef;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** This rank's part of one window, by address. Used under the engine's lock. */
final class LocalRegions {
    private static final long SPACING = 4096;

    private final TreeMap<Long, LocalRegion> byAddress = new TreeMap<>();
    private long nextAddress = SPACING;

    /** An address for attached memory. None is used twice, and a gap lies between any two regions. */
    long reserve(long length) {
        long address = nextAddress;
        nextAddress += (length / SPACING + 2) * SPACING;
        return address;
    }

    void add(LocalRegion region) {
        byAddress.put(region.info.address(), region);
    }

    @Nullable
    LocalRegion startingAt(long address) {
        return byAddress.get(address);
    }

    /** Returns false if it is gone already. */
    boolean remove(LocalRegion region) {
        return byAddress.remove(region.info.address(), region);
    }

    List<LocalRegion> removeAll() {
        List<LocalRegion> all = List.copyOf(byAddress.values());
        byAddress.clear();
        return all;
    }

    @Nullable
    LocalRegion holding(long address, long length) {
        Map.Entry<Long, LocalRegion> below = byAddress.floorEntry(address);
        return below != null && below.getValue().info.holds(address, length) ? below.getValue() : null;
    }

    @Nullable
    BufferRef bytesAt(long address, long length) {
        LocalRegion region = holding(address, length);
        return region == null ? null : region.bytes.plus(address - region.info.address());
    }
}
