package io.jmpi;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Envelope;
import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.coll.Collectives;
import io.jmpi.runtime.rank.Rank;
import io.jmpi.runtime.rank.Waiter;
import io.jmpi.runtime.reduce.Element;
import java.time.Duration;
import java.util.Optional;

/**
 * A group of ranks that exchange messages. Thread-safe.
 *
 * <p>A receive matches the oldest message with its source and tag, and messages from one rank never overtake each
 * other. Tags run from 0 to {@link Integer#MAX_VALUE}. A message must be received as the type that it was sent as,
 * unless either is {@link Datatype#BYTE}.
 *
 * <p>A blocking call that times out or is interrupted withdraws its operation and throws; if the operation has been
 * matched by then, the call finishes it instead. Either way nothing touches the buffer afterwards. A call that needs a
 * rank that has failed, or that waits without a timeout for one that has closed, throws {@link PeerFailedException}.
 *
 * <p>All ranks must call the same collectives in the same order. Ranks that disagree get an exception that says how.
 * Once a collective has been abandoned for any reason, later ones on the communicator throw.
 */
public final class Communicator {
    /** As a source, matches a message from any rank. */
    public static final int ANY_SOURCE = Engine.ANY_SOURCE;

    /** As the tag of a receive or probe, matches a message with any tag. */
    public static final int ANY_TAG = Engine.ANY_TAG;

    /** As a source or destination, nobody: the call succeeds at once and moves nothing. */
    public static final int PROC_NULL = -2;

    final Rank owner;
    final PointToPoint calls;
    final Collectives collectives;

    /** Uses {@code context} and the one after it, so that no receive can match a collective's message. */
    Communicator(Rank owner, long context) {
        this.owner = owner;
        this.calls = new PointToPoint(owner, context);
        this.collectives = new Collectives(owner, context + 1);
    }

    /** The caller's rank, from 0 to {@code size() - 1}. */
    public int rank() {
        return owner.rank();
    }

    public int size() {
        return owner.size();
    }

    /** Sends the whole buffer, and returns once it may be reused. That may be only when a receive has matched it. */
    public void send(MpiBuffer buffer, int dest, int tag) {
        calls.send(buffer, dest, tag, SendMode.BLOCKING, Waiter.FOREVER);
    }

    /** As {@link #send(MpiBuffer, int, int)}, or throws {@link MpiTimeoutException}. */
    public void send(MpiBuffer buffer, int dest, int tag, Duration timeout) {
        calls.send(buffer, dest, tag, SendMode.BLOCKING, Waiter.nanosOf(timeout));
    }

    /** Sends synchronously: returns only once a receive has matched the message. */
    public void ssend(MpiBuffer buffer, int dest, int tag) {
        calls.send(buffer, dest, tag, SendMode.BLOCKING_SYNCHRONOUS, Waiter.FOREVER);
    }

    /** As {@link #ssend(MpiBuffer, int, int)}, or throws {@link MpiTimeoutException}. */
    public void ssend(MpiBuffer buffer, int dest, int tag, Duration timeout) {
        calls.send(buffer, dest, tag, SendMode.BLOCKING_SYNCHRONOUS, Waiter.nanosOf(timeout));
    }

    /**
     * Receives one message into the start of the buffer.
     *
     * @throws TruncatedException if the message is longer than the buffer
     */
    public Status recv(MpiBuffer buffer, int source, int tag) {
        return calls.receive(buffer, source, tag, Waiter.FOREVER);
    }

    /** As {@link #recv(MpiBuffer, int, int)}, or throws {@link MpiTimeoutException}. */
    public Status recv(MpiBuffer buffer, int source, int tag, Duration timeout) {
        return calls.receive(buffer, source, tag, Waiter.nanosOf(timeout));
    }

    /**
     * Sends one buffer and receives into another at the same time, so that a ring of ranks cannot deadlock. If it
     * throws, one half may have finished, and a suppressed exception then says which. To go on from there, use requests
     * instead.
     */
    public Status sendRecv(MpiBuffer out, int dest, int sendTag, MpiBuffer in, int source, int recvTag) {
        return calls.sendReceive(out, dest, sendTag, in, source, recvTag, Waiter.FOREVER);
    }

    /** As {@link #sendRecv(MpiBuffer, int, int, MpiBuffer, int, int)}, or throws {@link MpiTimeoutException}. */
    public Status sendRecv(
            MpiBuffer out, int dest, int sendTag, MpiBuffer in, int source, int recvTag, Duration timeout) {
        return calls.sendReceive(out, dest, sendTag, in, source, recvTag, Waiter.nanosOf(timeout));
    }

    /** Starts a {@link #send}. */
    public Request isend(MpiBuffer buffer, int dest, int tag) {
        return new Request(calls, buffer, true, tag, calls.startSend(buffer, dest, tag, SendMode.NONBLOCKING));
    }

    /** Starts an {@link #ssend}. */
    public Request issend(MpiBuffer buffer, int dest, int tag) {
        SendMode mode = SendMode.NONBLOCKING_SYNCHRONOUS;
        return new Request(calls, buffer, true, tag, calls.startSend(buffer, dest, tag, mode));
    }

    /** Starts a {@link #recv}. */
    public Request irecv(MpiBuffer buffer, int source, int tag) {
        return new Request(calls, buffer, false, tag, calls.startReceive(buffer, source, tag, false));
    }

    /** Prepares a {@link #send} to be started many times. */
    public PersistentRequest sendInit(MpiBuffer buffer, int dest, int tag) {
        calls.checkSend(buffer, dest, tag);
        return new PersistentRequest(calls, buffer, dest, tag, SendMode.NONBLOCKING);
    }

    /** Prepares an {@link #ssend} to be started many times. */
    public PersistentRequest ssendInit(MpiBuffer buffer, int dest, int tag) {
        calls.checkSend(buffer, dest, tag);
        return new PersistentRequest(calls, buffer, dest, tag, SendMode.NONBLOCKING_SYNCHRONOUS);
    }

    /** Prepares a {@link #recv} to be started many times. */
    public PersistentRequest recvInit(MpiBuffer buffer, int source, int tag) {
        calls.checkReceive(buffer, source, tag);
        return new PersistentRequest(calls, buffer, source, tag, null);
    }

    /** Waits for a message that a {@link #recv} would match, and describes it without receiving it. */
    public Status probe(int source, int tag) {
        return find(source, tag, false, Waiter.FOREVER).status();
    }

    /** As {@link #probe(int, int)}, or throws {@link MpiTimeoutException}. */
    public Status probe(int source, int tag, Duration timeout) {
        return find(source, tag, false, Waiter.nanosOf(timeout)).status();
    }

    /** As {@link #probe(int, int)}, but returns empty rather than wait. */
    public Optional<Status> iprobe(int source, int tag) {
        return tryFind(source, tag, false).map(Message::status);
    }

    /** As {@link #probe(int, int)}, and also reserves the message for the caller. */
    public Message mprobe(int source, int tag) {
        return find(source, tag, true, Waiter.FOREVER);
    }

    /** As {@link #mprobe(int, int)}, or throws {@link MpiTimeoutException}. */
    public Message mprobe(int source, int tag, Duration timeout) {
        return find(source, tag, true, Waiter.nanosOf(timeout));
    }

    /** As {@link #mprobe(int, int)}, but returns empty rather than wait. */
    public Optional<Message> improbe(int source, int tag) {
        return tryFind(source, tag, true);
    }

    /** Returns once every rank has called it. */
    public void barrier() {
        barrier(Waiter.FOREVER);
    }

    /** As {@link #barrier()}, or throws {@link MpiTimeoutException}. */
    public void barrier(Duration timeout) {
        barrier(Waiter.nanosOf(timeout));
    }

    /** Copies the root's buffer into every other rank's, which must be of the same size. */
    public void broadcast(MpiBuffer buffer, int root) {
        broadcast(buffer, root, Waiter.FOREVER);
    }

    /** As {@link #broadcast(MpiBuffer, int)}, or throws {@link MpiTimeoutException}. */
    public void broadcast(MpiBuffer buffer, int root, Duration timeout) {
        broadcast(buffer, root, Waiter.nanosOf(timeout));
    }

    /** Combines all ranks' {@code in}, element by element, into every rank's {@code out}. All get the same bits. */
    public void allReduce(MpiBuffer in, MpiBuffer out, Op op) {
        allReduce(in, out, op, Waiter.FOREVER);
    }

    /** As {@link #allReduce(MpiBuffer, MpiBuffer, Op)}, or throws {@link MpiTimeoutException}. */
    public void allReduce(MpiBuffer in, MpiBuffer out, Op op, Duration timeout) {
        allReduce(in, out, op, Waiter.nanosOf(timeout));
    }

    /** As {@link #allReduce(MpiBuffer, MpiBuffer, Op)}, in place. */
    public void allReduce(MpiBuffer buffer, Op op) {
        allReduce(buffer, buffer, op, Waiter.FOREVER);
    }

    /** As {@link #allReduce(MpiBuffer, Op)}, or throws {@link MpiTimeoutException}. */
    public void allReduce(MpiBuffer buffer, Op op, Duration timeout) {
        allReduce(buffer, buffer, op, Waiter.nanosOf(timeout));
    }

    @Override
    public String toString() {
        return "Communicator[rank " + rank() + " of " + size() + "]";
    }

    void checkRank(String role, int rank) {
        if (rank < 0 || rank >= size()) {
            throw calls.badRank(role, rank);
        }
    }

    private Message find(int source, int tag, boolean claim, long timeoutNanos) {
        calls.checkPattern(source, tag);
        return new Message(calls, source == PROC_NULL ? null : calls.probe(source, tag, claim, timeoutNanos));
    }

    private Optional<Message> tryFind(int source, int tag, boolean claim) {
        calls.checkPattern(source, tag);
        if (source == PROC_NULL) {
            return Optional.of(new Message(calls, null));
        }
        Envelope found = calls.tryProbe(source, tag, claim);
        return found == null ? Optional.empty() : Optional.of(new Message(calls, found));
    }

    private void barrier(long timeoutNanos) {
        owner.checkOpen();
        collectives.barrier(timeoutNanos);
    }

    private void broadcast(MpiBuffer buffer, int root, long timeoutNanos) {
        owner.checkOpen();
        checkRank("root", root);
        if (root == rank()) {
            buffer.checkReadable();
        } else {
            buffer.checkWritable();
        }
        buffer.memory.retain();
        try {
            collectives.broadcast(buffer.memory, buffer.offset, buffer.byteSize(), root, timeoutNanos);
        } finally {
            buffer.memory.release();
        }
    }

    private void allReduce(MpiBuffer in, MpiBuffer out, Op op, long timeoutNanos) {
        owner.checkOpen();
        in.checkReadable();
        out.checkWritable();
        checkReducible(in, out, op);
        in.memory.retain();
        try {
            out.memory.retain();
            try {
                Element element = in.datatype().element;
                collectives.allReduce(
                        in.memory,
                        in.offset,
                        out.memory,
                        out.offset,
                        in.count(),
                        element,
                        op.reduction(),
                        timeoutNanos);
            } finally {
                out.memory.release();
            }
        } finally {
            in.memory.release();
        }
    }

    private static void checkReducible(MpiBuffer in, MpiBuffer out, Op op) {
        Datatype type = in.datatype();
        if (!type.equals(out.datatype()) || in.byteSize() != out.byteSize()) {
            throw new IllegalArgumentException("allReduce cannot reduce " + in.count() + " " + type + " into "
                    + out.count() + " " + out.datatype() + "; give buffers of one type and count");
        }
        op.checkDefinedOn(type);
        if (in.overlaps(out) && in.start() != out.start()) {
            throw new IllegalArgumentException(
                    "the two buffers of allReduce partly overlap; give the same buffer or separate ones");
        }
    }
}
