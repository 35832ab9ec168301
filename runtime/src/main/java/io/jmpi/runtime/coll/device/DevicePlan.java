package io.jmpi.runtime.coll.device;

import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.device.DeviceComponent.DeviceSelector;
import org.jspecify.annotations.Nullable;

/** What all runs of one call share. */
final class DevicePlan implements CollComponent.Plan {
    final DeviceSelector selector;
    final CollCall call;

    /** Null if this rank cannot take part with its buffers, so that all ranks have to fall back. */
    final @Nullable PeerKernels kernels;

    /** Made when a run first needs it. */
    volatile CollComponent.@Nullable Plan fallback;

    DevicePlan(DeviceSelector selector, CollCall call) {
        this.selector = selector;
        this.call = call;
        this.kernels = PeerKernels.load(selector.comm(), call);
    }

    @Override
    public CollExecutor newExecutor(CollRun run) {
        return new DeviceExecutor(this, run);
    }

    void planFallback() {
        fallback = selector.comm().planAfter(selector, call);
    }
}
