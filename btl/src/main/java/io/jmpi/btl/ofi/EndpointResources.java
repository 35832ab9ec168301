package io.jmpi.btl.ofi;

import io.jmpi.btl.memory.StagingPool;
import io.jmpi.ofi.Endpoint;
import io.jmpi.sys.NonBlocking;
import io.jmpi.sys.Threads;
import java.lang.foreign.Arena;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint, with the memory that must outlive it. Closing them is slow: EFA waits for its NIC, and a driver waits
 * for its device before it frees pinned memory. So {@link #tryClose} leaves that to a thread of its own.
 */
final class EndpointResources {
    final Arena arena = Arena.ofShared();
    final OpContextTable contexts = new OpContextTable(arena);
    final StagingPool staging;

    private final Endpoint endpoint;
    private @Nullable Thread closer;
    private volatile boolean freed;

    EndpointResources(Endpoint endpoint) {
        this.endpoint = endpoint;
        this.staging = new StagingPool(
                (slab, bytes) -> endpoint.registrar().registerHost(slab, bytes).descriptor());
    }

    /** Starts to close, and returns whether that has ended. The argument is that of {@link Endpoint#shutDown}. */
    boolean tryClose(boolean unfinished) {
        endpoint.shutDown(unfinished);
        if (closer == null && !freed) {
            try {
                closer = Thread.ofPlatform().name("jmpi-ofi-close").daemon().start(this::free);
            } catch (OutOfMemoryError noThread) {
                free();
            }
        } else if (closer != null && !closer.isAlive()) {
            free(); // in case that thread failed
        }
        return freed;
    }

    /** Waits only if {@link #tryClose} has not returned true. */
    void close(boolean unfinished) {
        if (!freed) {
            assert NonBlocking.mayBlock("closing an endpoint");
            endpoint.shutDown(unfinished);
            if (closer != null) {
                Threads.joinUninterruptibly(closer);
            }
            free();
        }
    }

    /** Each step can be repeated, in case the heap is full. The one that cuts the peers off comes first. */
    private void free() {
        endpoint.close();
        if (arena.scope().isAlive()) {
            arena.close();
        }
        staging.close();
        freed = true;
    }
}
