package io.jmpi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.ProbeResult;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.coll.CollRequest;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Revocation;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.rank.Rank;
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.trace.Recorder;
import io.jmpi.runtime.window.WindowRequest;
import org.jspecify.annotations.Nullable;

/**
 * Carries out one communicator's sends and receives. An exception leaves a call only after its operations are settled,
 * and an {@link Error} only through {@link Engine#stopAfter}.
 */
final class PointToPoint {
    final Engine engine;
    final Waiter waiter;
    final Rank rank;
    final RankMap members;
    final StatusFactory results;
    final @Nullable Recorder recorder;
    private final CommContext scope;
    private final Revocation revocation;

    private final int size;
    private final long context;

    private volatile boolean closed;

    PointToPoint(Rank rank, CommContext scope, Revocation revocation) {
        this.engine = rank.engine();
        this.waiter = new Waiter(rank, scope);
        this.recorder = rank.recorder();
        this.rank = rank;
        this.scope = scope;
        this.revocation = revocation;
        this.members = scope.members();
        this.results = new StatusFactory(waiter, members);
        this.size = members.size();
        this.context = scope.messageContext(members.rank());
    }

    /** Begins every call of the communicator. */
    void checkOpen() {
        checkNotClosed();
        revocation.check();
    }

    /** Begins a call that a revoked communicator still takes. */
    void checkNotClosed() {
        rank.checkOpen();
        checkUnclosed();
    }

    /** For a wait that another thread's close of the communicator, or its revocation, has made pointless. */
    void checkCommunicatorOpen() {
        revocation.check();
        checkUnclosed();
    }

    private void checkUnclosed() {
        if (closed) {
            throw new IllegalStateException("this communicator is closed; use it only inside its try block");
        }
    }

    /** Returns false if it was closed already. */
    synchronized boolean close() {
        boolean wasOpen = !closed;
        closed = true;
        return wasOpen;
    }

    void checkRank(String role, int value) {
        if (value < 0 || value >= size) {
            throw badRank(role, value);
        }
    }

    /** Background progress could not serve a call on confined memory, and the program counts on it. */
    void checkNonblocking(boolean confined) {
        if (confined && rank.hasBackgroundProgress()) {
            throw new IllegalArgumentException("background progress cannot touch a confined arena; use Arena.ofShared"
                    + " or Mpi.allocate, or a blocking call");
        }
    }

    @Nullable
    Failure absenceOf(int peer) {
        return rank.failureOf(peer, members);
    }

    /** Why an operation that is pending will never end, or null. */
    @Nullable
    Failure absenceOf(Operation operation) {
        Failure absence = absenceOf(operation.peer());
        return absence == null && operation instanceof Send send ? send.refusal() : absence;
    }

    void checkSend(MpiBuffer buffer, int dest, int tag) {
        checkOpen();
        if ((dest < 0 || dest >= size) && dest != Communicator.PROC_NULL) {
            throw badRank("destination", dest);
        }
        if (tag < 0) {
            throw badTag(tag, "");
        }
        buffer.checkReadable();
    }

    void checkPattern(int source, int tag) {
        checkOpen();
        if ((source < 0 || source >= size) && source != Communicator.ANY_SOURCE && source != Communicator.PROC_NULL) {
            throw badRank("source", source);
        }
        if (tag < 0 && tag != Communicator.ANY_TAG) {
            throw badTag(tag, ", or ANY_TAG");
        }
    }

    void checkReceive(MpiBuffer buffer, int source, int tag) {
        checkPattern(source, tag);
        buffer.checkWritable();
    }

    private IllegalArgumentException badRank(String role, int value) {
        return new IllegalArgumentException(role + " " + value + " is not a rank of this communicator of size " + size
                + "; give 0 to " + (size - 1));
    }

    Request isend(MpiBuffer buffer, int dest, int tag, SendMode mode) {
        try {
            return new Request(this, buffer, true, tag, startSend(buffer, dest, tag, mode));
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    Request ireceive(MpiBuffer buffer, int source, int tag) {
        try {
            return new Request(this, buffer, false, tag, startReceive(buffer, source, tag));
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    /**
     * Leaves this communicator's unreceived messages out of the report at close, since the program did not send them.
     */
    void markInternal() {
        rank.leftovers().ignore(scope);
    }

    /** Returns null if the send has succeeded already. */
    @Nullable
    Send startSend(MpiBuffer buffer, int dest, int tag, SendMode mode) {
        return recorder == null
                ? beginSend(buffer, dest, tag, mode)
                : recorder.<@Nullable Send>record(
                        activity("isend", buffer, "to", dest, tag), () -> beginSend(buffer, dest, tag, mode));
    }

    /** Sends a message if that needs no waiting at all. Returns false if it does, and then nothing has been sent. */
    boolean trySend(MpiBuffer buffer, int dest, int tag) {
        try {
            return recorder == null
                    ? sendEagerly(buffer, dest, tag)
                    : recorder.record(activity("send", buffer, "to", dest, tag), () -> sendEagerly(buffer, dest, tag));
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    private boolean sendEagerly(MpiBuffer buffer, int dest, int tag) {
        checkSend(buffer, dest, tag);
        return dest == Communicator.PROC_NULL
                || engine.trySend(
                        members.peer(dest),
                        scope.messageContext(dest),
                        tag,
                        buffer.datatype().id,
                        buffer.memory,
                        buffer.offset,
                        buffer.byteSize());
    }

    private @Nullable Send beginSend(MpiBuffer buffer, int dest, int tag, SendMode mode) {
        checkSend(buffer, dest, tag);
        if (dest == Communicator.PROC_NULL
                || (dest == members.rank() && mode == SendMode.BLOCKING && trySendToSelf(buffer, tag))) {
            return null;
        }
        return submit(buffer, dest, tag, mode);
    }

    private @Nullable Send submit(MpiBuffer buffer, int dest, int tag, SendMode mode) {
        if (!mode.isBlocking()) {
            checkNonblocking(buffer.isConfined());
        }
        return started(engine.send(
                members.peer(dest),
                scope.messageContext(dest),
                tag,
                buffer.datatype().id,
                buffer.memory,
                buffer.offset,
                buffer.byteSize(),
                mode));
    }

    /** Returns false if a receive is posted, so that the ordinary way ends at once and saves a copy. */
    private boolean trySendToSelf(MpiBuffer buffer, int tag) {
        int self = rank.rank();
        if (engine.trySend(self, context, tag, buffer.datatype().id, buffer.memory, buffer.offset, buffer.byteSize())) {
            return true;
        }
        if (engine.expectsFromSelf(self, context, tag) || engine.failureOf(self) != null) {
            return false;
        }
        SelfSends.sendCopy(rank, context, tag, buffer);
        return true;
    }

    /** Returns null for {@link Communicator#PROC_NULL}. */
    @Nullable
    Receive startReceive(MpiBuffer buffer, int source, int tag) {
        checkReceive(buffer, source, tag);
        checkNonblocking(buffer.isConfined());
        return recorder == null
                ? post(buffer, source, tag, false)
                : recorder.<@Nullable Receive>record(
                        activity("irecv", buffer, "from", source, tag), () -> post(buffer, source, tag, false));
    }

    @Nullable
    Receive startReceive(MpiBuffer buffer, @Nullable ProbeResult claimed, boolean blocking) {
        rank.checkOpen();
        buffer.checkWritable();
        checkNonblocking(!blocking && buffer.isConfined());
        return claimed == null
                ? null
                : engine.receive(claimed, buffer.memory, buffer.offset, buffer.byteSize(), blocking);
    }

    void send(MpiBuffer buffer, int dest, int tag, SendMode mode, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        try {
            if (recorder == null) {
                finishSend(beginSend(buffer, dest, tag, mode), timeoutNanos, start);
            } else {
                recorder.run(
                        activity("send", buffer, "to", dest, tag),
                        () -> finishSend(beginSend(buffer, dest, tag, mode), timeoutNanos, start));
            }
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    Status receive(MpiBuffer buffer, int source, int tag, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        checkReceive(buffer, source, tag);
        try {
            return recorder == null
                    ? receive(buffer, source, tag, timeoutNanos, start)
                    : recorder.record(
                            activity("recv", buffer, "from", source, tag),
                            () -> receive(buffer, source, tag, timeoutNanos, start));
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    Status sendReceive(MpiBuffer out, int dest, int outTag, MpiBuffer in, int source, int inTag, long timeoutNanos) {
        try {
            return recorder == null
                    ? exchange(out, dest, outTag, in, source, inTag, timeoutNanos)
                    : recorder.record(
                            activity("sendRecv", out, "to", dest, outTag),
                            () -> exchange(out, dest, outTag, in, source, inTag, timeoutNanos));
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    private Status exchange(
            MpiBuffer out, int dest, int outTag, MpiBuffer in, int source, int inTag, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        checkReceive(in, source, inTag);
        if (dest != Communicator.PROC_NULL && source != Communicator.PROC_NULL && Aliasing.overlap(out, in)) {
            throw new IllegalArgumentException("the two buffers of sendRecv overlap; receive into another buffer");
        }
        Send send;
        if (dest == members.rank()
                && source == dest
                && inTag == outTag
                && !engine.mayHoldFromSelf(rank.rank(), context, inTag)) {
            // The receive that follows takes this very message, so it needs no copy.
            checkSend(out, dest, outTag);
            send = submit(out, dest, outTag, SendMode.BLOCKING);
        } else {
            send = beginSend(out, dest, outTag, SendMode.BLOCKING);
        }
        Status status;
        try {
            status = receive(in, source, inTag, timeoutNanos, start);
        } catch (RuntimeException e) {
            giveUp(send, e, timeoutNanos, start);
            throw e;
        }
        try {
            finishSend(send, timeoutNanos, start);
        } catch (MpiException e) {
            e.addSuppressed(new MpiException("the receive of this sendRecv did finish, with " + status));
            throw e;
        }
        return status;
    }

    Status finishReceive(@Nullable Receive receive, MpiBuffer buffer, long timeoutNanos, long start) {
        if (receive == null) {
            return Status.FROM_NOBODY;
        }
        await(receive, timeoutNanos, start);
        Status status = results.statusOf(receive, buffer);
        receive.recycle();
        return status;
    }

    Activity activity(String name, String detail) {
        return new Activity(name, detail, scope.name());
    }

    private Activity activity(String name, MpiBuffer buffer, String direction, int peer, int tag) {
        return activity(name, describe(CollArgs.amountOf(buffer) + " " + direction, peer, tag));
    }

    static String describe(Operation operation) {
        if (operation instanceof CollRequest collective) {
            return collective.describe();
        }
        if (operation instanceof WindowRequest) {
            return "an access to the window of rank " + operation.peer();
        }
        return describe(operation instanceof Send ? "send to" : "recv from", operation.peer(), operation.tag());
    }

    static String describe(String verb, int peer, int tag) {
        return verb
                + (peer == Communicator.ANY_SOURCE ? " any rank" : " rank " + peer)
                + (tag == Communicator.ANY_TAG ? " with any tag" : " with tag " + tag);
    }

    private Status receive(MpiBuffer buffer, int source, int tag, long timeoutNanos, long start) {
        Datatype type = buffer.datatype();
        long length = source < 0 || tag < 0
                ? Engine.NOT_RECEIVED
                : engine.tryReceiveNext(
                        members.peer(source), context, tag, type.id, buffer.memory, buffer.offset, buffer.byteSize());
        return length == Engine.NOT_RECEIVED
                ? finishReceive(post(buffer, source, tag, true), buffer, timeoutNanos, start)
                : results.status(source, tag, length, type);
    }

    private @Nullable Receive post(MpiBuffer buffer, int source, int tag, boolean blocking) {
        return source == Communicator.PROC_NULL
                ? null
                : started(engine.receive(
                        members.peer(source), context, tag, buffer.memory, buffer.offset, buffer.byteSize(), blocking));
    }

    /** A revocation may have come since the call was checked. */
    private <T extends Operation> @Nullable T started(@Nullable T operation) {
        if (operation != null) {
            revocation.enforce();
        }
        return operation;
    }

    private void finishSend(@Nullable Send send, long timeoutNanos, long start) {
        if (send != null) {
            await(send, timeoutNanos, start);
            results.checkFailure(send);
            send.recycle();
        }
    }

    /** A bad message is no reason to take a good one back, but any other trouble ends the whole call. */
    private void giveUp(@Nullable Send send, Throwable trouble, long timeoutNanos, long start) {
        boolean badMessage = trouble instanceof TruncatedException
                || (trouble.getClass() == MpiException.class && trouble.getCause() == null);
        if (badMessage) {
            finishSend(send, timeoutNanos, start);
        } else if (send != null) {
            waiter.cancelAndWait(send);
        }
        if (badMessage || send == null || send.outcome() == CompletionStatus.DONE) {
            trouble.addSuppressed(new MpiException("the send of this sendRecv did finish"));
        }
    }

    private void await(Operation operation, long timeoutNanos, long start) {
        if (!operation.isDone() && !waiter.awaitBriefly(operation, timeoutNanos, start)) {
            awaitRest(operation, timeoutNanos, start);
        }
    }

    private void awaitRest(Operation operation, long timeoutNanos, long start) {
        try {
            waiter.awaitRest(operation, timeoutNanos, start, () -> describe(operation), () -> absenceOf(operation));
        } catch (RuntimeException e) {
            waiter.cancelAndWait(operation);
            // One that was matched in the meantime has run its course, and its message must not be lost.
            if (operation.outcome() == CompletionStatus.CANCELLED) {
                throw e;
            }
        }
    }

    private static IllegalArgumentException badTag(int tag, String alternative) {
        return new IllegalArgumentException(
                "tag " + tag + " is negative; give 0 to " + Integer.MAX_VALUE + alternative);
    }
}
