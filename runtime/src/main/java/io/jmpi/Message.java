package io.jmpi;

import io.jmpi.mtl.ProbeResult;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.spi.RuntimeAccessHolder;
import java.lang.invoke.MethodHandles;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A message that {@link Communicator#mprobe} has taken out of matching, so that no other thread can receive it between
 * the probe and the receive. It must be received, once.
 */
public final class Message {
    static {
        RuntimeAccessHolder.install(MethodHandles.lookup(), new CompatAccess());
    }

    private final PointToPoint calls;
    private final @Nullable ProbeResult envelope;

    /** A null envelope stands for a message from {@link Communicator#PROC_NULL}. */
    Message(PointToPoint calls, @Nullable ProbeResult envelope) {
        this.calls = calls;
        this.envelope = envelope;
    }

    /** The message's source, tag and length. */
    public Status status() {
        return envelope == null
                ? Status.FROM_NOBODY
                : new Status(
                        calls.members.rankOf(envelope.peer()),
                        envelope.tag(),
                        envelope.length(),
                        Datatype.withId(envelope.headerData()),
                        false);
    }

    /** Receives the message, as {@link Communicator#recv} would. */
    public Status recv(MpiBuffer buffer) {
        Supplier<Status> receive =
                () -> calls.finishReceive(calls.startReceive(buffer, envelope, true), buffer, Waiter.FOREVER, 0);
        try {
            return calls.recorder == null
                    ? receive.get()
                    : calls.recorder.record(calls.activity("recv", "a probed message"), receive);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    /** Starts to receive the message, as {@link Communicator#irecv} would. */
    public Request irecv(MpiBuffer buffer) {
        try {
            return new Request(calls, buffer, false, 0, calls.startReceive(buffer, envelope, false));
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }
}
