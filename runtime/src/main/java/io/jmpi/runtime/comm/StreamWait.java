package io.jmpi.runtime.comm;

import io.jmpi.MpiException;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.mtl.Gate;

/** The wait of a blocking call for an event on the program's stream, before the call has begun anything. */
public final class StreamWait {
    private StreamWait() {}

    /**
     * Makes progress until the event is done. It throws on a timeout or an interrupt, if the work before the event has
     * failed, and if the communicator is revoked or the rank stops.
     *
     * @param call names what is waiting, as in "send to rank 1 with tag 5"
     * @param needsAll whether the failure of any rank of the communicator ends the wait too
     */
    public static void await(
            CommCore comm, DeviceEvent event, String call, boolean needsAll, long timeoutNanos, long start) {
        Waiter waiter = comm.waiter;
        String waiting = call + ", which waits for the work on its stream,";
        try (Gate gate = comm.engine.streamOrder().watch(event)) {
            if (!gate.isDone() && !waiter.awaitBriefly(gate, timeoutNanos, start)) {
                waiter.awaitRest(gate, timeoutNanos, start, () -> waiting, () -> {
                    comm.checkStillOpen();
                    return needsAll ? comm.members.failure(comm.engine) : comm.engine.failureOf(comm.rank.rank());
                });
            }
            AcceleratorException failure = gate.failure();
            if (failure != null) {
                throw new MpiException(waiter.subject(call) + " failed: " + failure.getMessage(), failure);
            }
        } catch (Error e) {
            throw comm.engine.stopAfter(e);
        }
    }
}
