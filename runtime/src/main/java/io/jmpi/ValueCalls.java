package io.jmpi;

import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.ValueCollective;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.rank.Rank;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The calls of a {@link Communicator} that move Java values, such as records, strings and lists. A {@link Codec} turns
 * each value into bytes and back, so the receiver need not know its length. The receiver gets a copy, even if it is
 * the sender itself.
 *
 * {@snippet :
 * Codec<String> codec = Codec.of(String.class);
 * List<String> greetings = world.allGather("Hello from rank " + world.rank(), codec);
 * }
 *
 * <p>Tags, order, timeouts and failed ranks are as for buffers: see {@link Communicator} and {@link Collectives}. A
 * value that cannot be encoded gets an {@link IllegalArgumentException}. One that is of another type than the codec, or
 * that cannot be decoded, gets an {@link MpiException}. In a collective, the ranks that were to receive a value that
 * cannot be encoded get an {@code MpiException} with the reason. After any of these, the communicator still works.
 */
public abstract sealed class ValueCalls permits Collectives {
    final P2pAdapter calls;
    final CollModule coll;

    /** Made on first use, so that a job without values loads none of their classes. Threads may race to make it. */
    private @Nullable ValueMessages messages;

    ValueCalls(Rank owner, CommContext commContext) {
        this.coll = new CollModule(owner.collectives(), commContext);
        this.calls = new P2pAdapter(owner, commContext, coll.revocation);
    }

    /**
     * Sends a value as one message. The call may wait until the other rank has begun to receive it. So if two ranks
     * both send first, use {@code sendRecv} or {@code isend}.
     *
     * @param <T> the type of the values
     * @param value the value to send, which must not be null
     * @param codec the codec of that type
     * @param dest the rank that receives it, or {@link Communicator#PROC_NULL} to send nothing
     * @param tag a number, 0 or more, by which the receiver selects the message
     * @throws IllegalArgumentException if the value cannot be encoded, in which case nothing has been sent
     */
    public final <T> void send(T value, Codec<T> codec, int dest, int tag) {
        messages().send(value, codec.type, dest, tag, Waiter.FOREVER);
    }

    /**
     * As {@link #send(Object, Codec, int, int)}, with a timeout.
     *
     * @param <T> the type of the values
     * @param value the value to send, which must not be null
     * @param codec the codec of that type
     * @param dest the rank that receives it, or {@link Communicator#PROC_NULL} to send nothing
     * @param tag a number, 0 or more, by which the receiver selects the message
     * @param timeout how long the call may wait
     * @throws MpiTimeoutException if no receive has matched the message in time, in which case it is withdrawn
     */
    public final <T> void send(T value, Codec<T> codec, int dest, int tag, Duration timeout) {
        messages().send(value, codec.type, dest, tag, Waiter.nanosOf(timeout));
    }

    /**
     * Starts a {@link #send(Object, Codec, int, int)}, and returns without waiting. The value is encoded at once, so
     * the program may change it afterwards.
     *
     * @param <T> the type of the values
     * @param value the value to send, which must not be null
     * @param codec the codec of that type
     * @param dest the rank that receives it, or {@link Communicator#PROC_NULL} to send nothing
     * @param tag a number, 0 or more, by which the receiver selects the message
     * @return a request that completes when the send has finished
     * @throws IllegalArgumentException if the value cannot be encoded, in which case nothing has been sent
     */
    public final <T> Request isend(T value, Codec<T> codec, int dest, int tag) {
        return messages().isend(value, codec.type, dest, tag);
    }

    /**
     * Waits for the oldest message with this source and tag, and returns its value. If several threads wait for the
     * same messages, each message goes to one of them.
     *
     * @param <T> the type of the values
     * @param codec the codec of that type
     * @param source the sender's rank, {@link Communicator#ANY_SOURCE}, or {@link Communicator#PROC_NULL} to receive
     *     nothing
     * @param tag the tag to wait for, or {@link Communicator#ANY_TAG}
     * @return the value, with its sender and its tag
     * @throws MpiException if the message holds another type or a buffer, in which case it stays for another receive,
     *     or if it cannot be decoded, in which case it is gone
     */
    public final <T> Received<T> recv(Codec<T> codec, int source, int tag) {
        return messages().receive(codec, source, tag, Waiter.FOREVER);
    }

    /**
     * As {@link #recv(Codec, int, int)}, with a timeout.
     *
     * @param <T> the type of the values
     * @param codec the codec of that type
     * @param source the sender's rank, {@link Communicator#ANY_SOURCE}, or {@link Communicator#PROC_NULL} to receive
     *     nothing
     * @param tag the tag to wait for, or {@link Communicator#ANY_TAG}
     * @param timeout how long the call may wait
     * @return the value, with its sender and its tag
     * @throws MpiTimeoutException if no message has matched in time
     */
    public final <T> Received<T> recv(Codec<T> codec, int source, int tag, Duration timeout) {
        return messages().receive(codec, source, tag, Waiter.nanosOf(timeout));
    }

    /**
     * Sends one value and receives another at the same time, so that ranks which send to each other cannot deadlock.
     *
     * <p>If the receive fails, the send is withdrawn. If it is too late for that, a suppressed exception says that the
     * send has finished. If only the send fails, {@link Codec#receivedDespite} gives the value that was received.
     *
     * @param <T> the type of the values
     * @param value the value to send, which must not be null
     * @param codec the codec of that type
     * @param dest the rank that receives it, or {@link Communicator#PROC_NULL} to send nothing
     * @param sendTag a number, 0 or more, by which the receiver selects the message
     * @param source the sender's rank, {@link Communicator#ANY_SOURCE}, or {@link Communicator#PROC_NULL} to receive
     *     nothing
     * @param recvTag the tag to wait for, or {@link Communicator#ANY_TAG}
     * @return the value, with its sender and its tag
     * @throws IllegalArgumentException if the value cannot be encoded, in which case nothing has been sent
     * @throws MpiException if the message holds another type or a buffer, in which case it stays for another receive,
     *     or if it cannot be decoded, in which case it is gone
     */
    public final <T> Received<T> sendRecv(T value, Codec<T> codec, int dest, int sendTag, int source, int recvTag) {
        return messages().sendReceive(value, codec, dest, sendTag, source, recvTag, Waiter.FOREVER);
    }

    /**
     * As {@link #sendRecv(Object, Codec, int, int, int, int)}, with a timeout.
     *
     * @param <T> the type of the values
     * @param value the value to send, which must not be null
     * @param codec the codec of that type
     * @param dest the rank that receives it, or {@link Communicator#PROC_NULL} to send nothing
     * @param sendTag a number, 0 or more, by which the receiver selects the message
     * @param source the sender's rank, {@link Communicator#ANY_SOURCE}, or {@link Communicator#PROC_NULL} to receive
     *     nothing
     * @param recvTag the tag to wait for, or {@link Communicator#ANY_TAG}
     * @param timeout how long the call may wait
     * @return the value, with its sender and its tag
     * @throws MpiTimeoutException if the send or the receive has not been matched in time
     */
    public final <T> Received<T> sendRecv(
            T value, Codec<T> codec, int dest, int sendTag, int source, int recvTag, Duration timeout) {
        return messages().sendReceive(value, codec, dest, sendTag, source, recvTag, Waiter.nanosOf(timeout));
    }

    /**
     * Gives the root's value to every rank.
     *
     * @param <T> the type of the values
     * @param value the value to send. The other ranks may give null, since theirs is ignored
     * @param codec the codec of that type
     * @param root the rank that sends, which all ranks must agree on
     * @return a copy of the root's value
     * @throws IllegalArgumentException if this rank has a value to send that cannot be encoded
     * @throws MpiException if a value for this rank is of another type, or could not be encoded or decoded
     */
    public final <T> T broadcast(@Nullable T value, Codec<T> codec, int root) {
        return exchange(Collective.BROADCAST, value, codec, root, Waiter.FOREVER)
                .getFirst();
    }

    /**
     * As {@link #broadcast(Object, Codec, int)}, with a timeout.
     *
     * @param <T> the type of the values
     * @param value the value to send. The other ranks may give null, since theirs is ignored
     * @param codec the codec of that type
     * @param root the rank that sends, which all ranks must agree on
     * @param timeout how long the call may wait
     * @return a copy of the root's value
     * @throws MpiTimeoutException if the collective has not finished in time
     */
    public final <T> T broadcast(@Nullable T value, Codec<T> codec, int root, Duration timeout) {
        return exchange(Collective.BROADCAST, value, codec, root, Waiter.nanosOf(timeout))
                .getFirst();
    }

    /**
     * Collects one value from every rank at the root.
     *
     * @param <T> the type of the values
     * @param value this rank's value, which must not be null
     * @param codec the codec of that type
     * @param root the rank that receives, which all ranks must agree on
     * @param timeout how long the call may wait. Give one timeout or none
     * @return all ranks' values at the root, in the order of the ranks, and an empty list at the other ranks
     * @throws IllegalArgumentException if this rank has a value to send that cannot be encoded
     * @throws MpiException if a value for this rank is of another type, or could not be encoded or decoded
     * @throws MpiTimeoutException if the collective has not finished in time
     */
    // Java tries a method with variable arguments last. So gather(buffer, null, root) is not ambiguous, and always
    // means the gather of buffers.
    public final <T> List<T> gather(T value, Codec<T> codec, int root, Duration... timeout) {
        if (timeout.length > 1) {
            throw new IllegalArgumentException("gather was given " + timeout.length + " timeouts; give one or none");
        }
        long timeoutNanos = timeout.length == 0 ? Waiter.FOREVER : Waiter.nanosOf(timeout[0]);
        return exchange(Collective.GATHER, value, codec, root, timeoutNanos);
    }

    /**
     * Gives each rank one value from the root's list.
     *
     * @param <T> the type of the values
     * @param values one value for each rank, in the order of the ranks. The other ranks may give null, since their list
     *     is ignored
     * @param codec the codec of that type
     * @param root the rank that sends, which all ranks must agree on
     * @return the root's value for this rank
     * @throws IllegalArgumentException if the list does not have one value for each rank, or a value cannot be encoded
     * @throws MpiException if a value for this rank is of another type, or could not be encoded or decoded
     */
    public final <T> T scatter(@Nullable List<? extends T> values, Codec<T> codec, int root) {
        return exchange(Collective.SCATTER, values, codec, root, Waiter.FOREVER).getFirst();
    }

    /**
     * As {@link #scatter(List, Codec, int)}, with a timeout.
     *
     * @param <T> the type of the values
     * @param values one value for each rank, in the order of the ranks. The other ranks may give null, since their list
     *     is ignored
     * @param codec the codec of that type
     * @param root the rank that sends, which all ranks must agree on
     * @param timeout how long the call may wait
     * @return the root's value for this rank
     * @throws MpiTimeoutException if the collective has not finished in time
     */
    public final <T> T scatter(@Nullable List<? extends T> values, Codec<T> codec, int root, Duration timeout) {
        return exchange(Collective.SCATTER, values, codec, root, Waiter.nanosOf(timeout))
                .getFirst();
    }

    /**
     * Collects one value from every rank at every rank.
     *
     * @param <T> the type of the values
     * @param value this rank's value, which must not be null
     * @param codec the codec of that type
     * @return all ranks' values, in the order of the ranks
     * @throws IllegalArgumentException if this rank has a value to send that cannot be encoded
     * @throws MpiException if a value for this rank is of another type, or could not be encoded or decoded
     */
    public final <T> List<T> allGather(T value, Codec<T> codec) {
        return exchange(Collective.ALL_GATHER, value, codec, 0, Waiter.FOREVER);
    }

    /**
     * As {@link #allGather(Object, Codec)}, with a timeout.
     *
     * @param <T> the type of the values
     * @param value this rank's value, which must not be null
     * @param codec the codec of that type
     * @param timeout how long the call may wait
     * @return all ranks' values, in the order of the ranks
     * @throws MpiTimeoutException if the collective has not finished in time
     */
    public final <T> List<T> allGather(T value, Codec<T> codec, Duration timeout) {
        return exchange(Collective.ALL_GATHER, value, codec, 0, Waiter.nanosOf(timeout));
    }

    /**
     * Sends each rank a value of its own, and receives one from each.
     *
     * @param <T> the type of the values
     * @param values one value for each rank, in the order of the ranks
     * @param codec the codec of that type
     * @return what each rank has sent to this one, in the order of the ranks
     * @throws IllegalArgumentException if the list does not have one value for each rank, or a value cannot be encoded
     * @throws MpiException if a value for this rank is of another type, or could not be encoded or decoded
     */
    public final <T> List<T> allToAll(List<? extends T> values, Codec<T> codec) {
        return exchange(Collective.ALL_TO_ALL, values, codec, 0, Waiter.FOREVER);
    }

    /**
     * As {@link #allToAll(List, Codec)}, with a timeout.
     *
     * @param <T> the type of the values
     * @param values one value for each rank, in the order of the ranks
     * @param codec the codec of that type
     * @param timeout how long the call may wait
     * @return what each rank has sent to this one, in the order of the ranks
     * @throws MpiTimeoutException if the collective has not finished in time
     */
    public final <T> List<T> allToAll(List<? extends T> values, Codec<T> codec, Duration timeout) {
        return exchange(Collective.ALL_TO_ALL, values, codec, 0, Waiter.nanosOf(timeout));
    }

    private ValueMessages messages() {
        ValueMessages known = messages;
        if (known == null) {
            known = new ValueMessages(calls);
            messages = known;
        }
        return known;
    }

    @SuppressWarnings("unchecked") // the codec has made each of them
    private <T> List<T> exchange(
            Collective collective, @Nullable Object input, Codec<T> codec, int root, long timeoutNanos) {
        calls.checkOpen();
        calls.checkRank("root", root);
        return (List<T>) new ValueCollective(coll, collective, codec.type, root, timeoutNanos).run(input);
    }
}
