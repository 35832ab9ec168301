package io.jmpi.mtl;

import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.btl.memory.Memory;
import io.jmpi.mtl.unexpected.UnexpectedHeader;

/**
 * Starts the work that must not touch its buffer before an event on the program's stream. Such a send or receive is
 * matched in the order of its call, like any other, and only its payload waits: see {@link HeldPayloads}. A rank with a
 * pending {@link Gate} does not count as idle. Thread-safe.
 */
public final class StreamOrder {
    private final Engine engine;
    private final Matcher matcher;
    private final PendingGates gates;

    StreamOrder(Engine engine, Peer.Shared shared) {
        this.engine = engine;
        this.matcher = shared.matcher();
        this.gates = shared.gates();
    }

    /** Has the engine poll an event for a higher layer, which must close the gate if it gives the wait up. */
    public Gate watch(DeviceEvent event) {
        try (var _ = engine.hold()) {
            return gates.add(event, null);
        }
    }

    /** As {@link Engine#send}, for a nonblocking call. */
    public Send send(
            DeviceEvent after,
            int peer,
            long context,
            int tag,
            long headerData,
            Memory memory,
            long offset,
            long length,
            SendMode mode) {
        try (var _ = engine.hold()) {
            Send send = new Send();
            try {
                send.begin(peer, context, tag, memory, offset, length, false);
            } catch (IllegalStateException gone) {
                return Send.withoutBuffer(peer, context, tag);
            }
            send.queue(headerData, mode.synchronous);
            var _ = gates.add(after, send);
            engine.start(send, UnexpectedHeader.NONE, false);
            return send;
        }
    }

    /** Starts a nonblocking receive. */
    public Receive receive(
            DeviceEvent after, int source, long context, int tag, Memory memory, long offset, long length) {
        try (var _ = engine.hold()) {
            Receive receive = begin(after, source, context, tag, memory, offset, length);
            engine.start(receive, UnexpectedHeader.NONE, false);
            return receive;
        }
    }

    /** Starts a nonblocking receive of a message that {@link Engine#probe} claimed. */
    public Receive receive(DeviceEvent after, ProbeResult probed, Memory memory, long offset, long length) {
        try (var _ = engine.hold()) {
            probed.checkClaimed();
            Receive receive = begin(after, probed.peer(), probed.context, probed.tag(), memory, offset, length);
            engine.start(receive, matcher.take(probed), false);
            return receive;
        }
    }

    private Receive begin(
            DeviceEvent after, int source, long context, int tag, Memory memory, long offset, long length) {
        Receive receive = new Receive();
        receive.begin(source, context, tag, memory, offset, length, false);
        var _ = gates.add(after, receive);
        return receive;
    }
}
