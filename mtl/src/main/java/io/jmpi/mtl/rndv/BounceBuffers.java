package io.jmpi.mtl.rndv;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.PinnedSlabs;
import io.jmpi.mtl.Operation;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An engine's {@link BounceBuffer} buffers. A peer streams one payload at a time each way, which bounds their number.
 */
public final class BounceBuffers {
    private final PinnedSlabs slabs = new PinnedSlabs();
    private final Map<Accelerator, ArrayDeque<BounceBuffer>> free = new HashMap<>();

    /** The buffer that an operation keeps until it is done, or null if its memory needs none. */
    @Nullable
    BounceBuffer of(Operation operation) {
        if (operation.bounce == null && operation.memory().isOnDevice()) {
            Accelerator device = operation.memory().location().requireDevice();
            ArrayDeque<BounceBuffer> home = free.computeIfAbsent(device, _ -> new ArrayDeque<>());
            operation.bounce =
                    home.isEmpty() ? new BounceBuffer(home, slabs.allocate(device, BounceBuffer.BYTES)) : home.pop();
        }
        return operation.bounce;
    }

    public void close() {
        free.clear();
        slabs.close();
    }
}
