package io.jmpi.runtime.window;

import io.jmpi.btl.rma.RemoteMemory;
import org.jspecify.annotations.Nullable;

/** Memory of a window's rank as an origin knows it. Used under the engine's lock. */
final class RemoteRegion {
    final RegionInfo card;

    /** Null if no transport reaches it. */
    final @Nullable RemoteMemory memory;

    private final boolean takesUpdates;
    private int accesses;
    private @Nullable Runnable whenIdle;

    RemoteRegion(RegionInfo card, @Nullable RemoteMemory memory, boolean takesUpdates) {
        this.card = card;
        this.memory = memory;
        this.takesUpdates = takesUpdates;
    }

    /** The transport that carries out this order, or null if the target's agent must. */
    @Nullable
    RemoteMemory wayFor(RmaOp order, long address) {
        boolean fit = memory != null
                && (takesUpdates || !order.isUpdate())
                && order.isSupportedBy(memory, address - card.address());
        return fit ? memory : null;
    }

    void count(int change) {
        accesses += change;
        if (accesses == 0 && whenIdle != null) {
            whenIdle.run();
            whenIdle = null;
        }
    }

    void whenIdle(Runnable action) {
        whenIdle = action;
        count(0);
    }
}
