package io.jmpi.runtime.coll.nccl;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.nccl.NcclCommunicator;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.schedule.ScheduleSelector;
import io.jmpi.sys.Nonce;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The component's state for one communicator: its GPU at this rank, and its communicator in NCCL. Only a run that holds
 * the {@link DeviceClaim} uses the latter. Once that has been aborted, or could not be made, no other takes its place.
 */
final class NcclSelector implements CollComponent.Selector {
    final NcclComponent component;
    final CollModule comm;
    final ScheduleSelector schedules;

    /** Rank 0's tells the claims of this communicator from those of any other, in any job. */
    final long nonce;

    private @Nullable Accelerator device;
    private @Nullable NcclCommunicator communicator;
    private boolean aborted;

    NcclSelector(NcclComponent component, CollModule comm) {
        this.component = component;
        this.comm = comm;
        this.schedules = new ScheduleSelector(comm, component.config, null);
        this.nonce = comm.members.rank() == 0 ? Nonce.next() : 0;
    }

    @Override
    public CollComponent.@Nullable Plan plan(CollCall call) {
        return NcclPlan.of(this, call);
    }

    /**
     * Every call ends with an exchange, so no peer needs this rank's end any more. Unlike an abort, {@code
     * ncclCommDestroy} would wait for the host's other ranks to close too.
     */
    @Override
    public void close() {
        abort();
    }

    /** Whether a call on that GPU of CUDA or ROCm can go to NCCL. The first that can decides the communicator's GPU. */
    boolean accepts(Accelerator wanted) {
        String obstacle = component.obstacleFor(wanted);
        if (obstacle != null) {
            warn("library", obstacle);
            return false;
        }
        Accelerator own = bind(wanted);
        if (!own.equals(wanted)) {
            warn(
                    "device",
                    "a buffer lies on " + wanted + ", but an earlier call has tied " + comm.commContext.name() + " to "
                            + own + ". Use a communicator for each GPU of a rank");
        }
        return own.equals(wanted) && isUsable();
    }

    synchronized boolean isUsable() {
        return !aborted && (communicator == null || !communicator.isAborted());
    }

    /** Null until a run has begun to set it up. */
    synchronized @Nullable NcclCommunicator communicator() {
        return communicator;
    }

    synchronized NcclCommunicator startCommunicator() {
        communicator = component.start(comm, Objects.requireNonNull(device));
        return communicator;
    }

    synchronized void abort() {
        aborted = true;
        if (communicator != null) {
            communicator.abort();
        }
    }

    /** Says why calls do not go to NCCL, once for each topic. */
    void warn(String topic, String reason) {
        comm.rank
                .fallbacks()
                .warnOfDevice(
                        "nccl " + topic, "coll.device is nccl, but jmpi's own collectives are used, because " + reason);
    }

    private synchronized Accelerator bind(Accelerator wanted) {
        if (device == null) {
            device = wanted;
        }
        return device;
    }
}
