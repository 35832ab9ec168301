package io.jmpi.runtime.window;

import io.jmpi.btl.rma.RemoteMemory;
import org.jspecify.annotations.Nullable;

/**
 * What an origin knows of one region of a target's memory.
 *
 * @param memory null if no transport reaches it
 */
record RemoteRegion(RegionInfo info, @Nullable RemoteMemory memory, boolean takesUpdates) {
    /** The transport that carries out this access, or null if it must go as an active message. */
    @Nullable
    RemoteMemory transportFor(RmaOp op, long offset) {
        return memory != null && (takesUpdates || !op.isUpdate()) && op.isSupportedBy(memory, offset) ? memory : null;
    }
}
