package io.jmpi;

import io.jmpi.mtl.ProbeResult;
import io.jmpi.runtime.datatype.NamedType;
import org.jspecify.annotations.Nullable;

/**
 * A message that {@link Communicator#mprobe} has reserved, so that no other thread can receive it between the probe and
 * the receive. It must be received exactly once.
 *
 * {@snippet :
 * Message message = world.mprobe(Communicator.ANY_SOURCE, tag);
 * int[] numbers = new int[Math.toIntExact(message.status().count())];
 * message.recv(MpiBuffer.of(numbers));
 * }
 */
public final class Message {
    private final P2pAdapter calls;
    private final @Nullable ProbeResult probed;

    /** A null result stands for a message from {@link Communicator#PROC_NULL}. */
    Message(P2pAdapter calls, @Nullable ProbeResult probed) {
        this.calls = calls;
        this.probed = probed;
    }

    /** {@return the message's source, tag and length} */
    public Status status() {
        return probed == null
                ? Status.FROM_NOBODY
                : new Status(
                        calls.members.rankOf(probed.peer()),
                        probed.tag(),
                        probed.length(),
                        Datatype.withId(NamedType.idIn(probed.headerData())),
                        false);
    }

    /**
     * Receives the message into the start of a buffer.
     *
     * @param buffer receives the message, and may be longer than it
     * @return the message's source, tag and length
     * @throws IllegalStateException if the message has been received already
     * @throws TruncatedException if the message is longer than the buffer
     * @throws MpiException if the message is of another type than the buffer, or its sender fails
     */
    public Status recv(MpiBuffer buffer) {
        return calls.receive(buffer.ref, buffer.datatype(), probed);
    }

    /**
     * Receives a message that holds a Java value.
     *
     * @param <T> the type of the value
     * @param codec decodes the value
     * @return the value, with its source and tag
     * @throws IllegalStateException if the message has been received already
     * @throws MpiException if the codec is for another type, and then the message can still be received; or if the
     *     value cannot be decoded
     */
    public <T> Received<T> recv(Codec<T> codec) {
        return probed == null ? Received.fromNobody() : ValueMessages.receive(calls, codec, probed);
    }

    /**
     * Starts {@link #recv(MpiBuffer)} and returns without waiting.
     *
     * @param buffer receives the message, and may be longer than it
     * @return a request, which is done when the operation has finished
     * @throws IllegalStateException if the message has been received already
     */
    public Request irecv(MpiBuffer buffer) {
        try {
            return new Request(calls, buffer, false, 0, calls.startReceive(buffer.ref, probed, false));
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }
}
