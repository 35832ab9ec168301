package io.jmpi.runtime.window;

import io.jmpi.btl.rma.RemoteMemory;
import org.jspecify.annotations.Nullable;

/** What an origin knows of one region of a target's memory. Used under the engine's lock. */
final class RemoteRegion {
    final RegionInfo info;

    /** Null if no transport reaches it. */
    final @Nullable RemoteMemory memory;

    private final boolean takesUpdates;
    private int accesses;
    private @Nullable Runnable whenIdle;

    RemoteRegion(RegionInfo info, @Nullable RemoteMemory memory, boolean takesUpdates) {
        this.info = info;
        this.memory = memory;
        this.takesUpdates = takesUpdates;
    }

    /** The transport that carries out this access, or null if it must go as an active message. */
    @Nullable
    RemoteMemory transportFor(RmaOp op, long address) {
        boolean fit = memory != null
                && (takesUpdates || !op.isUpdate())
                && op.isSupportedBy(memory, address - info.address());
        return fit ? memory : null;
    }

    /** Counts the accesses to the region that are under way. */
    void count(int change) {
        accesses += change;
        if (accesses == 0 && whenIdle != null) {
            whenIdle.run();
            whenIdle = null;
        }
    }

    /** Runs an action once no access is under way. */
    void whenIdle(Runnable action) {
        whenIdle = action;
        count(0);
    }
}
