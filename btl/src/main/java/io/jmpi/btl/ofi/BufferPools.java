package io.jmpi.btl.ofi;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.PinnedSlabs;
import io.jmpi.ofi.Endpoint;
import java.lang.foreign.Arena;
import java.util.HashMap;
import java.util.Map;

/** The registered memory of one endpoint's transport. Close it after the endpoint. */
public final class BufferPools implements AutoCloseable {
    /** The chunks in which a payload is staged. */
    public static final int STAGING_BYTES = 256 << 10;

    private static final int PAGE = 4096;

    private final Endpoint endpoint;
    private final Arena arena;
    private final BufferPool hostStaging;
    private final Map<Accelerator, BufferPool> deviceStaging = new HashMap<>();
    private final PinnedSlabs pinned = new PinnedSlabs();

    /** The arena stays the caller's to close. */
    public BufferPools(Endpoint endpoint, Arena arena) {
        this.endpoint = endpoint;
        this.arena = arena;
        this.hostStaging = newPool(STAGING_BYTES);
    }

    public BufferPool newPool(int regionBytes) {
        return new BufferPool(endpoint, bytes -> arena.allocate(bytes, PAGE).address(), regionBytes);
    }

    /** Room to stage such memory in. A driver copies fastest through memory that it has pinned. */
    public RegisteredBuffer takeStaging(MemoryLocation location) {
        return location.isOnDevice()
                ? deviceStaging
                        .computeIfAbsent(location.requireDevice(), this::newPinnedPool)
                        .take()
                : hostStaging.take();
    }

    @Override
    public void close() {
        pinned.close();
    }

    private BufferPool newPinnedPool(Accelerator device) {
        return new BufferPool(endpoint, bytes -> pinned.allocate(device, bytes), STAGING_BYTES);
    }
}
