package io.jmpi.runtime.coll.sm;

import io.jmpi.btl.memory.AllocatedMemory;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.datatype.BufferRef;
import org.jspecify.annotations.Nullable;

/** What all runs of one call through the segment share. */
final class SmPlan implements CollComponent.Plan {
    final SmModule module;
    final CollCall call;
    final boolean isShort;

    /** Whether any of its buffers lies on a device. */
    final boolean isOnDevice;

    /** How this rank would rather have a long blocking call carried out. */
    final Preference preference;

    /** Made when a run first needs it. */
    volatile CollComponent.@Nullable Plan schedule;

    /** The ranks of a long collective tell each other this, since it depends on what only each of them knows. */
    enum Preference {
        SEGMENT,

        /** One of two ranks has its buffers from {@code allocate}. If the other has too, messages need no copy. */
        SCHEDULE_IF_ALL_AGREE,

        /** The call does not block, or its buffers have gaps or lie on a device. */
        SCHEDULE
    }

    SmPlan(SmModule module, CollCall call, boolean isShort) {
        this.module = module;
        this.call = call;
        this.isShort = isShort;
        boolean onDevice = false;
        boolean contiguous = true;
        boolean isAllocatedPair = module.members.size() == 2;
        for (BufferRef buffer : call.buffers) {
            onDevice |= buffer.isOnDevice();
            contiguous &= buffer.isArray || buffer.memory.segment() != null;
            isAllocatedPair &= buffer.memory instanceof AllocatedMemory;
        }
        this.isOnDevice = onDevice;
        this.preference = onDevice || !contiguous
                ? Preference.SCHEDULE
                : isAllocatedPair ? Preference.SCHEDULE_IF_ALL_AGREE : Preference.SEGMENT;
    }

    @Override
    public CollExecutor newExecutor(CollRun run) {
        return new SmExecutor(this, run);
    }
}
