package io.jmpi.runtime.coll.device;

import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.DeviceCall;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.PlanConfig;
import io.jmpi.runtime.coll.schedule.ScheduleSelector;
import io.jmpi.runtime.wireup.Locality;
import org.jspecify.annotations.Nullable;

/**
 * Decides which calls may run as kernels over the peers' buffers. Whether they do depends on every rank's memory, which
 * costs an exchange to find out. So it serves only ranks that all have an accelerator's driver, and only long calls.
 */
public record DeviceComponent(PlanConfig config) implements CollComponent {
    /** With shorter blocks, the exchange would be much of the time of a call on host memory. */
    private static final long MIN_BLOCK_BYTES = 32 << 10;

    @Override
    public @Nullable Selector query(CollModule comm) {
        Locality locality = comm.rank.locality();
        int size = comm.members.size();
        if (size < 2 || size > ReductionKernel.MAX_OPERANDS) {
            return null;
        }
        for (int member = 0; member < size; member++) {
            int peer = comm.members.peer(member);
            if (!locality.hasDriver(peer) || locality.smDomainOf(peer) != locality.smDomainOf(comm.rank.rank())) {
                return null;
            }
        }
        return new DeviceSelector(comm, new ScheduleSelector(comm, config, null));
    }

    /** It takes only what would run as the algorithm {@code direct}, whose bits it gives. */
    record DeviceSelector(CollModule comm, ScheduleSelector schedules) implements Selector {
        @Override
        public @Nullable Plan plan(CollCall call) {
            Collective kind = call.shape.collective();
            boolean covered = switch (kind) {
                case ALL_REDUCE, REDUCE_SCATTER -> DeviceCall.isOnNumbers(call);
                case ALL_GATHER, ALL_TO_ALL -> true;
                default -> false;
            };
            return covered
                            && call.blocks == null
                            && call.blockBytes() >= MIN_BLOCK_BYTES
                            && schedules.choosesDirect(call)
                    ? new DevicePlan(this, call)
                    : null;
        }
    }
}
