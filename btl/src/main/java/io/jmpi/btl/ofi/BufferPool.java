package io.jmpi.btl.ofi;

import io.jmpi.ofi.Endpoint;
import java.util.ArrayDeque;
import java.util.function.LongUnaryOperator;

/** Equal regions of registered memory. The pool grows by slabs, since a registration is costly on real hardware. */
public final class BufferPool {
    private static final int SLAB_BYTES = 1 << 20;

    private final Endpoint endpoint;
    private final LongUnaryOperator allocator;
    private final int regionBytes;
    private final ArrayDeque<RegisteredBuffer> free = new ArrayDeque<>();

    /** {@code allocator} gives the address of so many bytes, which outlive the endpoint. */
    BufferPool(Endpoint endpoint, LongUnaryOperator allocator, int regionBytes) {
        this.endpoint = endpoint;
        this.allocator = allocator;
        this.regionBytes = regionBytes;
    }

    public RegisteredBuffer take() {
        if (free.isEmpty()) {
            long slab = allocator.applyAsLong(SLAB_BYTES);
            // The registration ends with the endpoint.
            long descriptor = endpoint.register(slab, SLAB_BYTES).descriptor();
            for (int offset = 0; offset + regionBytes <= SLAB_BYTES; offset += regionBytes) {
                free.add(new RegisteredBuffer(this, slab + offset, descriptor));
            }
        }
        return free.pop();
    }

    void give(RegisteredBuffer region) {
        free.push(region);
    }
}
