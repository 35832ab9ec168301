package io.jmpi.mtl.ofi;

import io.jmpi.ofi.Endpoint;
import java.lang.foreign.Arena;
import java.util.ArrayDeque;

/** Equal regions of registered memory. The pool grows by slabs, since a registration is costly on real hardware. */
final class RegionPool {
    private static final int SLAB_BYTES = 1 << 20;
    private static final int PAGE = 4096;

    private final Endpoint endpoint;
    private final Arena arena;
    private final int regionBytes;
    private final ArrayDeque<Region> free = new ArrayDeque<>();

    RegionPool(Endpoint endpoint, Arena arena, int regionBytes) {
        this.endpoint = endpoint;
        this.arena = arena;
        this.regionBytes = regionBytes;
    }

    Region take() {
        if (free.isEmpty()) {
            long slab = arena.allocate(SLAB_BYTES, PAGE).address();
            // The registration ends with the endpoint.
            long descriptor = endpoint.register(slab, SLAB_BYTES).descriptor();
            for (int offset = 0; offset + regionBytes <= SLAB_BYTES; offset += regionBytes) {
                free.add(new Region(slab + offset, descriptor));
            }
        }
        return free.pop();
    }

    void give(Region region) {
        free.push(region);
    }
}
