package io.jmpi;

import io.jmpi.btl.memory.ArrayMemory;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.ProbeResult;
import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.codec.ValueType;
import io.jmpi.runtime.codec.ValueWriter;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.NamedType;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.p2p.Probe;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives one communicator's values. A value is one message, whose header data is its type's id. The
 * communicator has one array to encode into and one to receive into, so a short value needs no memory but its own. A
 * thread that finds one of them in use makes another. Thread-safe.
 */
final class ValueMessages {
    private static final int INBOX_BYTES = 8 << 10;

    private final P2pAdapter calls;
    private final ValueWriter writer = new ValueWriter();
    private final AtomicInteger writerTaken = new AtomicInteger();
    private final byte[] inbox = new byte[INBOX_BYTES];
    private final ArrayMemory inboxMemory = new ArrayMemory(inbox, 0);
    private final AtomicInteger inboxTaken = new AtomicInteger();

    /** A message that has been received, and has yet to be decoded. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Encoded(ProbeResult envelope, byte[] bytes) {
        <T> T decode(Codec<T> codec) {
            return codec.cast(codec.type.decode(bytes, 0, bytes.length, envelope.peer()));
        }
    }

    /** Keeps the message that a {@code sendRecv} received, in the exception of its send. */
    static final class FinishedReceive extends Exception {
        private static final long serialVersionUID = 1L;

        // An exception that has been serialised has lost these, and then has no codec to match.
        private final transient P2pAdapter calls;
        private final transient Codec<?> codec;
        private final transient @Nullable Encoded message;

        FinishedReceive(P2pAdapter calls, Codec<?> codec, @Nullable Encoded message) {
            super("the receive of this sendRecv did finish; Codec.receivedDespite has its value", null, false, false);
            this.calls = calls;
            this.codec = codec;
            this.message = message;
        }

        <T> Optional<Received<T>> decodeWith(Codec<T> wanted) {
            return codec != null && codec.type.messageType.id == wanted.type.messageType.id
                    ? Optional.of(decode(calls, wanted, message))
                    : Optional.empty();
        }
    }

    ValueMessages(P2pAdapter calls) {
        this.calls = calls;
    }

    void send(Object value, ValueType type, int dest, int tag, long timeoutNanos) {
        boolean borrowed = writerTaken.compareAndSet(0, 1);
        try {
            BufferRef message =
                    type.encode(value, borrowed ? writer : new ValueWriter()).asMessage(type);
            calls.send(message, dest, tag, SendMode.BLOCKING, timeoutNanos);
        } finally {
            if (borrowed) {
                writer.clear();
                writerTaken.lazySet(0);
            }
        }
    }

    Request isend(Object value, ValueType type, int dest, int tag) {
        ValueWriter own = type.encode(value, new ValueWriter());
        MpiBuffer bytes = MpiBuffer.of(own.array()).slice(0, own.size());
        try {
            return new Request(
                    calls, bytes, true, tag, calls.startSend(own.asMessage(type), dest, tag, SendMode.NONBLOCKING));
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    <T> Received<T> receive(Codec<T> codec, int source, int tag, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        calls.checkPattern(source, tag);
        if (source >= 0 && tag >= 0 && calls.recorder == null && inboxTaken.compareAndSet(0, 1)) {
            try {
                int peer = calls.members.peer(source);
                long length = tryReceiveIntoInbox(codec.type, peer, tag, timeoutNanos);
                if (length != Engine.NOT_RECEIVED) {
                    return new Received<>(codec.cast(codec.type.decode(inbox, 0, (int) length, peer)), source, tag);
                }
            } finally {
                inboxTaken.lazySet(0);
            }
        }
        return decode(calls, codec, receiveEncoded(codec.type, source, tag, timeoutNanos, start));
    }

    <T> Received<T> sendReceive(
            Object value, Codec<T> codec, int dest, int sendTag, int source, int recvTag, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        calls.checkPattern(source, recvTag);
        BufferRef outgoing = codec.type.encode(value, new ValueWriter()).asMessage(codec.type);
        Encoded incoming = calls.<@Nullable Encoded>sendDuring(
                outgoing,
                dest,
                sendTag,
                timeoutNanos,
                start,
                () -> receiveEncoded(codec.type, source, recvTag, timeoutNanos, start),
                message -> new FinishedReceive(calls, codec, message));
        return decode(calls, codec, incoming);
    }

    /** Receives a message that a probe has claimed. */
    static <T> Received<T> receive(P2pAdapter calls, Codec<T> codec, ProbeResult claimed) {
        return decode(calls, codec, receiveEncoded(calls, codec.type, claimed));
    }

    private long tryReceiveIntoInbox(ValueType type, int peer, int tag, long timeoutNanos) {
        try {
            return calls.engine.tryReceiveNext(
                    peer, calls.comm.ownContext(), tag, type.messageType.id, inboxMemory, 0, INBOX_BYTES, timeoutNanos);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    /** Returns null for {@link Communicator#PROC_NULL}. */
    private @Nullable Encoded receiveEncoded(ValueType type, int source, int tag, long timeoutNanos, long start) {
        if (source == Communicator.PROC_NULL) {
            return null;
        }
        ProbeResult found;
        try {
            found = Probe.awaitValue(calls, source, tag, type.messageType.id, timeoutNanos, start);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
        return receiveEncoded(calls, type, found);
    }

    /** Receives a message that a probe has found, and has claimed if it is of this type. */
    static Encoded receiveEncoded(P2pAdapter calls, ValueType type, ProbeResult found) {
        long sent = NamedType.idIn(found.headerData());
        if (sent != type.messageType.id) {
            String contents = NamedType.isOfValues(sent)
                    ? type.explainMismatch(sent)
                    : "a buffer of " + Primitive.withId(sent) + ", not a value; receive it into an MpiBuffer";
            throw refusal(calls, found, contents + ". The message can still be received");
        }
        if (found.length() > ValueType.MAX_BYTES) {
            throw refusal(calls, found, "a corrupt value of " + found.length() + " bytes, which is over the limit");
        }
        try {
            // The message is claimed, so its sender would wait for ever if this rank lacked the memory and went on.
            byte[] bytes = new byte[(int) found.length()];
            var _ = calls.receive(new BufferRef(bytes, bytes.length, type.messageType), Datatype.BYTE, found);
            return new Encoded(found, bytes);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    private static <T> Received<T> decode(P2pAdapter calls, Codec<T> codec, @Nullable Encoded message) {
        if (message == null) {
            return Received.fromNobody();
        }
        return new Received<>(
                message.decode(codec), calls.members.rankOf(message.envelope.peer()), message.envelope.tag());
    }

    private static MpiException refusal(P2pAdapter calls, ProbeResult found, String contents) {
        return new MpiException(
                calls.waiter.subject(Probe.describeRecv(found.peer(), found.tag())) + " found " + contents);
    }
}
