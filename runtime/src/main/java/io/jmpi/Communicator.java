package io.jmpi;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.ProbeResult;
import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.coll.CommCreation;
import io.jmpi.runtime.coll.InternalCollective;
import io.jmpi.runtime.comm.CartTopology;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.p2p.Probe;
import io.jmpi.runtime.rank.Rank;
import java.time.Duration;
import java.util.Optional;

/**
 * A set of ranks that exchange messages and make collective calls together. {@link Mpi#world} returns the communicator
 * of all ranks, and calls such as {@link #split} make others. Thread-safe.
 *
 * {@snippet :
 * double[] data = new double[100];
 * int tag = 7;
 * if (world.rank() == 0) {
 *     world.send(MpiBuffer.of(data), 1, tag);
 * } else if (world.rank() == 1) {
 *     Status status = world.recv(MpiBuffer.of(data), 0, tag);
 *     System.out.println("received " + status.count() + " doubles");
 * }
 * }
 *
 * <p>This class has the calls that send buffers and those that make communicators. It inherits the calls for
 * {@linkplain ValueCalls Java values}, the {@linkplain Collectives collectives}, the
 * {@linkplain ScalarCalls reductions of single numbers} and the calls for {@linkplain RecoveryCalls recovery}.
 *
 * <h2>Matching</h2>
 *
 * <p>Each message has a <em>tag</em>, a number from 0 to {@link Integer#MAX_VALUE} that the sender chooses. A receive
 * names a source and a tag, and it <em>matches</em> the oldest message that has both. Messages from one rank never
 * overtake each other. A message must be received as the type that it was sent as, unless one of the two types is
 * {@link Datatype#BYTE}.
 *
 * <p>Ranks in arguments and results are numbered within this communicator. An exception that names a rank which took
 * part in a call uses its number in the world.
 *
 * <h2>Exceptions</h2>
 *
 * <p>Any call that communicates can throw these. A nonblocking call reports a later failure through its
 * {@link Request}.
 *
 * <ul>
 *   <li>{@link IllegalArgumentException} if a rank or a tag is out of range, a timeout is negative, or a buffer to be
 *       filled is read-only.
 *   <li>{@link IllegalStateException} if the communicator, its {@link Mpi} or a buffer is closed.
 *   <li>{@link WrongThreadException} if a buffer is in an arena that is confined to another thread.
 *   <li>{@link PeerFailedException} if the call needs a rank that has failed, or if it waits without a timeout for a
 *       rank that has closed its {@code Mpi}.
 *   <li>{@link RevokedException} if a rank has {@linkplain #revoke revoked} the communicator.
 *   <li>{@link MpiException} if the thread is interrupted, or communication fails in another way.
 * </ul>
 *
 * <p>A blocking send or receive that times out or is interrupted withdraws its operation and throws. If the operation
 * has been matched by then, the call finishes it instead. Either way, jmpi does not touch the buffer afterwards. That
 * also holds if a call throws an {@link Error}, such as {@link OutOfMemoryError}, which fails the rank.
 */
public sealed class Communicator extends RecoveryCalls implements AutoCloseable permits CartesianCommunicator {
    /** As the source of a receive or a probe, matches a message from any rank. */
    public static final int ANY_SOURCE = Engine.ANY_SOURCE;

    /** As the tag of a receive or probe, matches a message with any tag. */
    public static final int ANY_TAG = Engine.ANY_TAG;

    /**
     * As a source or a destination, stands for no rank. The call succeeds at once and moves nothing, which saves a
     * special case at the edge of a grid.
     */
    public static final int PROC_NULL = RankMap.PROC_NULL;

    private final boolean predefined;

    Communicator(Rank owner, CommContext comm, boolean predefined) {
        super(owner, comm);
        this.predefined = predefined;
    }

    /** {@return the caller's number in this communicator, from 0 to {@code size() - 1}} */
    public int rank() {
        return calls.members.rank();
    }

    /** {@return the number of ranks in this communicator} */
    public int size() {
        return calls.members.size();
    }

    /**
     * Sends a buffer as one message, and returns once the buffer may be changed again. The call may wait until a
     * receive has matched the message. So two ranks that both send before they receive can wait for each other forever,
     * and should use {@linkplain #sendRecv(MpiBuffer, int, int, MpiBuffer, int, int) sendRecv}. A send to the caller's
     * own rank never waits for its receive.
     *
     * @param buffer the elements to send
     * @param dest the receiver's rank, or {@link #PROC_NULL}
     * @param tag the message's tag, 0 or more
     */
    public void send(MpiBuffer buffer, int dest, int tag) {
        calls.send(buffer.ref, dest, tag, SendMode.BLOCKING, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #send(MpiBuffer, int, int)}, with a timeout.
     *
     * @param buffer the elements to send
     * @param dest the receiver's rank, or {@link #PROC_NULL}
     * @param tag the message's tag, 0 or more
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    public void send(MpiBuffer buffer, int dest, int tag, Duration timeout) {
        calls.send(buffer.ref, dest, tag, SendMode.BLOCKING, Waiter.nanosOf(timeout));
    }

    /**
     * Sends a buffer synchronously, which means that the call returns only after a receive has matched the message.
     *
     * @param buffer the elements to send
     * @param dest the receiver's rank, or {@link #PROC_NULL}
     * @param tag the message's tag, 0 or more
     */
    public void ssend(MpiBuffer buffer, int dest, int tag) {
        calls.send(buffer.ref, dest, tag, SendMode.BLOCKING_SYNCHRONOUS, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #ssend(MpiBuffer, int, int)}, with a timeout.
     *
     * @param buffer the elements to send
     * @param dest the receiver's rank, or {@link #PROC_NULL}
     * @param tag the message's tag, 0 or more
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    public void ssend(MpiBuffer buffer, int dest, int tag, Duration timeout) {
        calls.send(buffer.ref, dest, tag, SendMode.BLOCKING_SYNCHRONOUS, Waiter.nanosOf(timeout));
    }

    /**
     * Waits for a matching message, and copies it into the start of a buffer.
     *
     * @param buffer receives the message, and may be longer than it
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag the tag to match, or {@link #ANY_TAG}
     * @return the message's source, tag and length
     * @throws TruncatedException if the message is longer than the buffer
     * @throws MpiException if the message is of another type than the buffer, or holds a Java value
     */
    public Status recv(MpiBuffer buffer, int source, int tag) {
        return calls.receive(buffer.ref, buffer.datatype(), source, tag, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #recv(MpiBuffer, int, int)}, with a timeout.
     *
     * @param buffer receives the message, and may be longer than it
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag the tag to match, or {@link #ANY_TAG}
     * @param timeout how long to wait at most, zero or longer
     * @return the message's source, tag and length
     * @throws TruncatedException if the message is longer than the buffer
     * @throws MpiException if the message is of another type than the buffer, or holds a Java value
     * @throws MpiTimeoutException if the timeout passes first
     */
    public Status recv(MpiBuffer buffer, int source, int tag, Duration timeout) {
        return calls.receive(buffer.ref, buffer.datatype(), source, tag, Waiter.nanosOf(timeout));
    }

    /**
     * Sends one buffer and receives into another at the same time. Ranks that pass data round a ring with this call
     * cannot deadlock.
     *
     * <p>If the call throws, one half may have finished, and a suppressed exception then says which. A program that
     * must go on after such a failure should use {@linkplain #isend(MpiBuffer, int, int) isend} and
     * {@linkplain #irecv irecv} instead.
     *
     * @param outgoing the elements to send
     * @param dest the receiver's rank, or {@link #PROC_NULL}
     * @param sendTag the tag of the outgoing message, 0 or more
     * @param incoming receives the incoming message
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param recvTag the tag to match, or {@link #ANY_TAG}
     * @return the source, tag and length of the incoming message
     * @throws IllegalArgumentException if the two buffers overlap
     * @throws TruncatedException if the incoming message is longer than its buffer
     */
    public Status sendRecv(MpiBuffer outgoing, int dest, int sendTag, MpiBuffer incoming, int source, int recvTag) {
        return calls.sendReceive(
                outgoing.ref, dest, sendTag, incoming.ref, incoming.datatype(), source, recvTag, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #sendRecv(MpiBuffer, int, int, MpiBuffer, int, int)}, with a timeout.
     *
     * @param outgoing the elements to send
     * @param dest the receiver's rank, or {@link #PROC_NULL}
     * @param sendTag the tag of the outgoing message, 0 or more
     * @param incoming receives the incoming message
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param recvTag the tag to match, or {@link #ANY_TAG}
     * @param timeout how long to wait at most, zero or longer
     * @return the source, tag and length of the incoming message
     * @throws IllegalArgumentException if the two buffers overlap
     * @throws TruncatedException if the incoming message is longer than its buffer
     * @throws MpiTimeoutException if the timeout passes first
     */
    public Status sendRecv(
            MpiBuffer outgoing, int dest, int sendTag, MpiBuffer incoming, int source, int recvTag, Duration timeout) {
        return calls.sendReceive(
                outgoing.ref,
                dest,
                sendTag,
                incoming.ref,
                incoming.datatype(),
                source,
                recvTag,
                Waiter.nanosOf(timeout));
    }

    /**
     * Starts {@link #send(MpiBuffer, int, int)} and returns without waiting.
     *
     * @param buffer the elements to send, which must not change until the request is done
     * @param dest the receiver's rank, or {@link #PROC_NULL}
     * @param tag the message's tag, 0 or more
     * @return a request, which is done when the operation has finished
     */
    public Request isend(MpiBuffer buffer, int dest, int tag) {
        return calls.isend(buffer, dest, tag, SendMode.NONBLOCKING);
    }

    /**
     * Starts {@link #ssend} and returns without waiting.
     *
     * @param buffer the elements to send, which must not change until the request is done
     * @param dest the receiver's rank, or {@link #PROC_NULL}
     * @param tag the message's tag, 0 or more
     * @return a request, which is done when the operation has finished
     */
    public Request issend(MpiBuffer buffer, int dest, int tag) {
        return calls.isend(buffer, dest, tag, SendMode.NONBLOCKING_SYNCHRONOUS);
    }

    /**
     * Starts {@link #recv(MpiBuffer, int, int)} and returns without waiting.
     *
     * @param buffer receives the message, and must not be used until the request is done
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag the tag to match, or {@link #ANY_TAG}
     * @return a request, which is done when the operation has finished
     */
    public Request irecv(MpiBuffer buffer, int source, int tag) {
        return calls.ireceive(buffer, source, tag);
    }

    /**
     * Prepares {@link #send(MpiBuffer, int, int)} to be started many times.
     *
     * @param buffer the elements to send, which are read anew after each start
     * @param dest the receiver's rank, or {@link #PROC_NULL}
     * @param tag the message's tag, 0 or more
     * @return a request that has not been started yet
     */
    public PersistentRequest sendInit(MpiBuffer buffer, int dest, int tag) {
        return calls.prepareSend(buffer, dest, tag, SendMode.NONBLOCKING);
    }

    /**
     * Prepares {@link #ssend} to be started many times.
     *
     * @param buffer the elements to send, which are read anew after each start
     * @param dest the receiver's rank, or {@link #PROC_NULL}
     * @param tag the message's tag, 0 or more
     * @return a request that has not been started yet
     */
    public PersistentRequest ssendInit(MpiBuffer buffer, int dest, int tag) {
        return calls.prepareSend(buffer, dest, tag, SendMode.NONBLOCKING_SYNCHRONOUS);
    }

    /**
     * Prepares {@link #recv(MpiBuffer, int, int)} to be started many times.
     *
     * @param buffer receives a message after each start
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag the tag to match, or {@link #ANY_TAG}
     * @return a request that has not been started yet
     */
    public PersistentRequest recvInit(MpiBuffer buffer, int source, int tag) {
        calls.checkReceive(buffer.ref, source, tag);
        return new PersistentRequest(calls, buffer, false, tag, () -> calls.startReceive(buffer.ref, source, tag));
    }

    /**
     * Waits for a matching message, and describes it without receiving it. Use this to learn how long a buffer the
     * message needs. If other threads may receive the same message, use {@link #mprobe} instead.
     *
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag the tag to match, or {@link #ANY_TAG}
     * @return the message's source, tag and length
     */
    public Status probe(int source, int tag) {
        return find(source, tag, false, Waiter.FOREVER).status();
    }

    /**
     * Does the same as {@link #probe(int, int)}, with a timeout.
     *
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag the tag to match, or {@link #ANY_TAG}
     * @param timeout how long to wait at most, zero or longer
     * @return the message's source, tag and length
     * @throws MpiTimeoutException if the timeout passes first
     */
    public Status probe(int source, int tag, Duration timeout) {
        return find(source, tag, false, Waiter.nanosOf(timeout)).status();
    }

    /**
     * Does the same as {@link #probe(int, int)}, but does not wait.
     *
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag the tag to match, or {@link #ANY_TAG}
     * @return the message's source, tag and length, or empty if no matching message has arrived
     */
    public Optional<Status> iprobe(int source, int tag) {
        return tryFind(source, tag, false).map(Message::status);
    }

    /**
     * Waits for a matching message, and reserves it so that no other receive can take it.
     *
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag the tag to match, or {@link #ANY_TAG}
     * @return the message, which the caller must receive
     */
    public Message mprobe(int source, int tag) {
        return find(source, tag, true, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #mprobe(int, int)}, with a timeout.
     *
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag the tag to match, or {@link #ANY_TAG}
     * @param timeout how long to wait at most, zero or longer
     * @return the message, which the caller must receive
     * @throws MpiTimeoutException if the timeout passes first
     */
    public Message mprobe(int source, int tag, Duration timeout) {
        return find(source, tag, true, Waiter.nanosOf(timeout));
    }

    /**
     * Does the same as {@link #mprobe(int, int)}, but does not wait.
     *
     * @param source the sender's rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag the tag to match, or {@link #ANY_TAG}
     * @return the message, which the caller must receive, or empty if no matching message has arrived
     */
    public Optional<Message> improbe(int source, int tag) {
        return tryFind(source, tag, true);
    }

    /** {@return the ranks of this communicator, in order} */
    public Group group() {
        return new Group(owner, calls.members);
    }

    /**
     * Makes a communicator of the same ranks. Its messages and collectives never match those of this one, so a library
     * can use it without disturbing the program. This call is a collective.
     *
     * @return the new communicator, which the caller should close
     */
    public Communicator dup() {
        return new Communicator(owner, creation().same(InternalCollective.DUP, ""), false);
    }

    /**
     * Divides the ranks into new communicators, one for each color. This call is a collective.
     *
     * @param color any number; ranks that give the same one end up together
     * @param key orders the ranks of the new communicator; ranks with equal keys keep their present order
     * @return the new communicator that holds the caller, which the caller should close
     */
    public Communicator split(int color, int key) {
        return new Communicator(owner, creation().split(InternalCollective.SPLIT, color, key, ""), false);
    }

    /**
     * Divides the ranks into new communicators, one for each host. The ranks keep their order. A container with its own
     * process namespace counts as a host. This call is a collective.
     *
     * @return the communicator of the ranks on the caller's host, which the caller should close
     */
    public Communicator splitByHost() {
        int host = owner.locality().hostOf(owner.rank());
        return new Communicator(owner, creation().split(InternalCollective.SPLIT_BY_HOST, host, 0, ""), false);
    }

    /**
     * Makes a communicator of some of these ranks. This call is a collective, so ranks outside the group make it too.
     *
     * @param group the ranks of the new communicator. All of its members must give the same group. Any other rank gives
     *     that group too, or a group that has none of its members
     * @return the new communicator, or empty if the caller is not in the group
     * @throws IllegalArgumentException if the group has a rank that this communicator lacks, or belongs to another
     *     {@link Mpi}
     * @throws MpiException if the members of the group gave different groups
     */
    public Optional<Communicator> create(Group group) {
        group.checkWithin(group());
        return Optional.ofNullable(creation().create(group.members)).map(comm -> new Communicator(owner, comm, false));
    }

    /**
     * Makes a communicator of the same ranks, arranged in a grid. This call is a collective.
     *
     * @param dimensions the number of ranks along each dimension. Their product must be {@link #size}, and jmpi
     *     {@linkplain CartesianCommunicator#balance chooses} those that are 0
     * @param periodic for each dimension, whether its last rank is next to its first
     * @return the new communicator, which the caller should close
     * @throws IllegalArgumentException if the grid cannot hold exactly these ranks, or the two arrays differ in length
     * @throws MpiException if the ranks describe different grids
     */
    public CartesianCommunicator cartesian(int[] dimensions, boolean[] periodic) {
        CartTopology grid = new CartTopology(CartTopology.balance(size(), dimensions), periodic);
        return new CartesianCommunicator(owner, creation().same(InternalCollective.CARTESIAN, grid.toString()), grid);
    }

    /**
     * Declares the caller's neighbours in a graph of ranks, so that it can exchange blocks with them. This call is a
     * collective.
     *
     * @param sources the ranks that the caller receives from, in the order of their blocks
     * @param destinations the ranks that the caller sends to. Each of them must list the caller as a source as many
     *     times as it is listed here
     * @return the neighbourhood, which the caller should close
     * @throws IllegalArgumentException at all ranks, if their lists do not fit together
     */
    public Neighborhood neighborhood(int[] sources, int[] destinations) {
        return Neighborhood.ofGraph(dup(), sources, destinations);
    }

    /**
     * Frees the communicator at this rank, without waiting for the other ranks. Its pending requests and its windows go
     * on working. Messages that none of those requests receives are discarded, and {@link Mpi#close} reports them. A
     * second call does nothing, and neither does closing {@link Mpi#world} or {@link Mpi#self}.
     */
    @Override
    public void close() {
        if (!predefined && calls.close()) {
            owner.engine().closeContext(calls.comm.ownContext());
            faultTolerance.close();
            coll.release();
        }
    }

    @Override
    public String toString() {
        return "Communicator[rank " + rank() + " of " + size() + "]";
    }

    final CommCreation creation() {
        calls.checkOpen();
        return new CommCreation(coll);
    }

    private Message find(int source, int tag, boolean claim, long timeoutNanos) {
        calls.checkPattern(source, tag);
        return new Message(calls, source == PROC_NULL ? null : Probe.await(calls, source, tag, claim, timeoutNanos));
    }

    private Optional<Message> tryFind(int source, int tag, boolean claim) {
        calls.checkPattern(source, tag);
        if (source == PROC_NULL) {
            return Optional.of(new Message(calls, null));
        }
        ProbeResult found = Probe.poll(calls, source, tag, claim);
        return found == null ? Optional.empty() : Optional.of(new Message(calls, found));
    }
}
