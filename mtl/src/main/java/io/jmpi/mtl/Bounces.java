package io.jmpi.mtl;

import io.jmpi.accelerator.Device;
import io.jmpi.accelerator.PinnedSlabs;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An engine's {@link Bounce} buffers. A peer streams one payload at a time each way, which bounds their number. */
final class Bounces {
    private final PinnedSlabs slabs = new PinnedSlabs();
    private final Map<Device, ArrayDeque<Bounce>> free = new HashMap<>();

    /** The buffer that an operation keeps until it is done, or null if its memory needs none. */
    @Nullable
    Bounce of(Operation operation) {
        if (operation.bounce == null && operation.memory().isOnDevice()) {
            Device device = operation.memory().location().requireDevice();
            ArrayDeque<Bounce> home = free.computeIfAbsent(device, _ -> new ArrayDeque<>());
            operation.bounce = home.isEmpty() ? new Bounce(home, slabs.allocate(device, Bounce.BYTES)) : home.pop();
        }
        return operation.bounce;
    }

    void close() {
        free.clear();
        slabs.close();
    }
}
