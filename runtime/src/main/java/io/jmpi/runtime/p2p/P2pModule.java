package io.jmpi.runtime.p2p;

import io.jmpi.MpiException;
import io.jmpi.TruncatedException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.ProbeResult;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.CommCore;
import io.jmpi.runtime.comm.RankContext;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Revocation;
import io.jmpi.runtime.comm.StreamWait;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.Aliasing;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.DeviceStream;
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.window.WindowRequest;
import io.jmpi.sys.DontInline;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries out one communicator's sends and receives. An exception leaves a call only after its operations have ended,
 * and an {@link Error} only through {@link Engine#stopAfter}.
 *
 * <p>The API's subclass builds the statuses, so that a receive allocates no result of its own to be copied.
 *
 * @param <T> the API's datatype, which a status reports
 * @param <S> the API's status
 */
public abstract class P2pModule<T, S> extends CommCore {
    private final long context;
    private final S fromNobody;
    private final S cancelled;

    protected P2pModule(RankContext rank, CommContext comm, Revocation revocation, S fromNobody, S cancelled) {
        super(rank, comm, revocation);
        this.context = comm.ownContext();
        this.fromNobody = fromNobody;
        this.cancelled = cancelled;
    }

    /** The status of a message that has succeeded. It may be called under the engine's lock. */
    protected abstract S status(int source, int tag, long byteSize, T type);

    public final void checkSend(BufferRef buffer, int dest, int tag) {
        checkOpen();
        if ((dest < 0 || dest >= size) && dest != RankMap.PROC_NULL) {
            throw badRank("destination", dest);
        }
        if (tag < 0) {
            throw badTag(tag, "");
        }
        buffer.checkReadable();
    }

    public final void checkPattern(int source, int tag) {
        checkOpen();
        if ((source < 0 || source >= size) && source != Engine.ANY_SOURCE && source != RankMap.PROC_NULL) {
            throw badRank("source", source);
        }
        if (tag < 0 && tag != Engine.ANY_TAG) {
            throw badTag(tag, ", or ANY_TAG");
        }
    }

    public final void checkReceive(BufferRef buffer, int source, int tag) {
        checkPattern(source, tag);
        buffer.checkWritable();
    }

    /** Returns null if the send has succeeded already. */
    public final @Nullable Send startSend(BufferRef buffer, int dest, int tag, SendMode mode) {
        return recorder == null
                ? beginSend(buffer, dest, tag, mode)
                : recorder.<@Nullable Send>record(
                        activity("isend", buffer, "to", dest, tag),
                        () -> beginSend(traced(buffer, dest, tag), dest, tag, mode));
    }

    /** Sends a message if that needs no waiting at all. Returns false if it does, and then nothing has been sent. */
    public final boolean trySend(BufferRef buffer, int dest, int tag) {
        if (buffer.stream != null) {
            return false;
        }
        try {
            return recorder == null
                    ? sendEagerly(buffer, dest, tag)
                    : recorder.record(
                            activity("send", buffer, "to", dest, tag),
                            () -> MessageFlows.tryStart(recorder, buffer, dest, each -> sendEagerly(each, dest, tag)));
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    private boolean sendEagerly(BufferRef buffer, int dest, int tag) {
        checkSend(buffer, dest, tag);
        return dest == RankMap.PROC_NULL
                || engine.trySend(
                        members.peer(dest),
                        comm.messageContext(dest),
                        tag,
                        buffer.type.id,
                        buffer.memory,
                        buffer.offset,
                        buffer.byteSize);
    }

    private @Nullable Send beginSend(BufferRef buffer, int dest, int tag, SendMode mode) {
        checkSend(buffer, dest, tag);
        if (dest == RankMap.PROC_NULL
                || (dest == members.rank() && mode == SendMode.BLOCKING && trySendToSelf(buffer, tag))) {
            return null;
        }
        return submit(buffer, dest, tag, mode);
    }

    private @Nullable Send submit(BufferRef buffer, int dest, int tag, SendMode mode) {
        if (!mode.isBlocking()) {
            checkNonblocking(buffer.confined);
            if (buffer.stream != null) {
                return started(sendAfter(buffer.stream.mark(), buffer, dest, tag, mode));
            }
        }
        return started(engine.send(
                members.peer(dest),
                comm.messageContext(dest),
                tag,
                buffer.type.id,
                buffer.memory,
                buffer.offset,
                buffer.byteSize,
                mode));
    }

    private Send sendAfter(DeviceEvent event, BufferRef buffer, int dest, int tag, SendMode mode) {
        return engine.streamOrder()
                .send(
                        event,
                        members.peer(dest),
                        comm.messageContext(dest),
                        tag,
                        buffer.type.id,
                        buffer.memory,
                        buffer.offset,
                        buffer.byteSize,
                        mode);
    }

    /** A blocking call waits before it begins, so that one which times out has sent or matched nothing. */
    private void awaitStreams(List<BufferRef> buffers, String call, long timeoutNanos, long start) {
        DeviceEvent event = DeviceStream.markAll(buffers);
        if (event != null) {
            StreamWait.await(this, event, call, /* needsAll */ false, timeoutNanos, start);
        }
    }

    /** Returns false if a receive is posted already. An ordinary send then ends at once, and saves a copy. */
    private boolean trySendToSelf(BufferRef buffer, int tag) {
        int self = rank.rank();
        if (engine.trySend(self, context, tag, buffer.type.id, buffer.memory, buffer.offset, buffer.byteSize)) {
            return true;
        }
        if (engine.ownMessages().isExpected(self, context, tag) || engine.failureOf(self) != null) {
            return false;
        }
        SelfSends.sendCopy(rank, context, tag, buffer);
        return true;
    }

    /** Returns null for {@link RankMap#PROC_NULL}. */
    public final @Nullable Receive startReceive(BufferRef buffer, int source, int tag) {
        checkReceive(buffer, source, tag);
        checkNonblocking(buffer.confined);
        return recorder == null
                ? post(buffer, source, tag, false)
                : recorder.<@Nullable Receive>record(
                        activity("irecv", buffer, "from", source, tag), () -> post(buffer, source, tag, false));
    }

    public final @Nullable Receive startReceive(BufferRef buffer, @Nullable ProbeResult claimed, boolean blocking) {
        rank.checkOpen();
        buffer.checkWritable();
        checkNonblocking(!blocking && buffer.confined);
        if (claimed != null && buffer.stream != null) {
            if (!blocking) {
                return engine.streamOrder()
                        .receive(buffer.stream.mark(), claimed, buffer.memory, buffer.offset, buffer.byteSize);
            }
            awaitStreams(List.of(buffer), "recv of a probed message", Waiter.FOREVER, 0);
        }
        return claimed == null
                ? null
                : engine.receive(claimed, buffer.memory, buffer.offset, buffer.byteSize, blocking);
    }

    @DontInline
    public final void send(BufferRef buffer, int dest, int tag, SendMode mode, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        if (buffer.stream != null && dest != RankMap.PROC_NULL) {
            checkSend(buffer, dest, tag);
            awaitStreams(List.of(buffer), Operations.describe("send to", members.peer(dest), tag), timeoutNanos, start);
        }
        try {
            if (recorder != null) {
                recorder.run(
                        activity("send", buffer, "to", dest, tag),
                        () -> finishSend(beginSend(traced(buffer, dest, tag), dest, tag, mode), timeoutNanos, start));
            } else if (mode != SendMode.BLOCKING || !sendEagerly(buffer, dest, tag)) {
                finishSend(beginSend(buffer, dest, tag, mode), timeoutNanos, start);
            }
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    @DontInline
    public final S receive(BufferRef buffer, T type, int source, int tag, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        checkReceive(buffer, source, tag);
        if (buffer.stream != null && source != RankMap.PROC_NULL) {
            String call = Operations.describe("recv from", members.peer(source), tag);
            awaitStreams(List.of(buffer), call, timeoutNanos, start);
        }
        try {
            return recorder == null
                    ? receive(buffer, type, source, tag, timeoutNanos, start)
                    : recorder.record(
                            activity("recv", buffer, "from", source, tag),
                            () -> receive(buffer, type, source, tag, timeoutNanos, start));
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    public final S sendReceive(
            BufferRef out, int dest, int outTag, BufferRef in, T type, int source, int inTag, long timeoutNanos) {
        try {
            return recorder == null
                    ? exchange(out, dest, outTag, in, type, source, inTag, timeoutNanos)
                    : recorder.record(
                            activity("sendRecv", out, "to", dest, outTag),
                            () -> exchange(
                                    traced(out, dest, outTag), dest, outTag, in, type, source, inTag, timeoutNanos));
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    @DontInline
    private S exchange(
            BufferRef out, int dest, int outTag, BufferRef in, T type, int source, int inTag, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        checkReceive(in, source, inTag);
        if (dest != RankMap.PROC_NULL && source != RankMap.PROC_NULL && Aliasing.overlap(out, in)) {
            throw new IllegalArgumentException("the two buffers of sendRecv overlap; receive into another buffer");
        }
        if (out.stream != null || in.stream != null) {
            checkSend(out, dest, outTag);
            awaitStreams(List.of(out, in), "sendRecv", timeoutNanos, start);
        }
        Send send = sendEagerly(out, dest, outTag) ? null : beginSendOfExchange(out, dest, outTag, source, inTag);
        S status;
        try {
            status = receive(in, type, source, inTag, timeoutNanos, start);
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

    private @Nullable Send beginSendOfExchange(BufferRef out, int dest, int outTag, int source, int inTag) {
        boolean receivesItself = dest == members.rank()
                && source == dest
                && inTag == outTag
                && !engine.ownMessages().mayHaveUnexpected(rank.rank(), context, inTag);
        // Then the receive that follows takes this very message, so it needs no copy.
        return receivesItself
                ? submit(out, dest, outTag, SendMode.BLOCKING)
                : beginSend(out, dest, outTag, SendMode.BLOCKING);
    }

    /**
     * Sends a buffer while {@code receive} runs, and returns its result. If that throws, the send is withdrawn unless
     * it has been matched. If only the send fails, {@code keep} puts the result into a suppressed exception.
     */
    public final <R extends @Nullable Object> R sendDuring(
            BufferRef out,
            int dest,
            int tag,
            long timeoutNanos,
            long start,
            Supplier<R> receive,
            Function<R, Exception> keep) {
        try {
            Send send = startSend(out, dest, tag, SendMode.BLOCKING);
            R result;
            try {
                result = receive.get();
            } catch (RuntimeException e) {
                withdraw(send, e);
                throw e;
            }
            try {
                finishSend(send, timeoutNanos, start);
            } catch (MpiException e) {
                e.addSuppressed(keep.apply(result));
                throw e;
            }
            return result;
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    /** Receives a message that a probe has claimed. Null stands for one from {@link RankMap#PROC_NULL}. */
    public final S receive(BufferRef buffer, T type, @Nullable ProbeResult claimed) {
        Supplier<S> receive = () -> finishReceive(startReceive(buffer, claimed, true), buffer, type, Waiter.FOREVER, 0);
        try {
            return recorder == null ? receive.get() : recorder.record(activity("recv", "a probed message"), receive);
        } catch (Error e) {
            throw engine.stopAfter(e);
        }
    }

    /** Returns or throws the result of a receive that is done. */
    public final S statusOf(Receive receive, BufferRef buffer, T type) {
        if (receive.status() != CompletionStatus.DONE || receive.headerData() != buffer.type.id) {
            if (receive.status() == CompletionStatus.CANCELLED) {
                return cancelled;
            }
            Operations.checkFailure(waiter, receive);
            MessageFlows.end(this, receive);
            if (receive.status() != CompletionStatus.DONE || receive.headerData() != buffer.type.id) {
                Operations.checkFit(waiter, receive, buffer);
            }
        }
        return status(members.rankOf(receive.peer()), receive.tag(), receive.messageLength(), type);
    }

    /** Returns or throws the result of a send or an access that is done, or that needed no operation. */
    public final S statusOf(@Nullable Operation send, BufferRef buffer, T type, int tag) {
        if (send != null) {
            if (send.status() == CompletionStatus.CANCELLED) {
                return cancelled;
            }
            Operations.checkFailure(waiter, send);
        }
        int source = send instanceof WindowRequest ? members.rankOf(send.peer()) : members.rank();
        return status(source, tag, buffer.byteSize, type);
    }

    private S finishReceive(@Nullable Receive receive, BufferRef buffer, T type, long timeoutNanos, long start) {
        if (receive == null) {
            return fromNobody;
        }
        await(receive, timeoutNanos, start);
        S status = statusOf(receive, buffer, type);
        receive.recycle();
        return status;
    }

    /** The buffer to send in a call that is being recorded. */
    private BufferRef traced(BufferRef buffer, int dest, int tag) {
        checkSend(buffer, dest, tag);
        return MessageFlows.start(Objects.requireNonNull(recorder), buffer, dest);
    }

    private Activity activity(String name, BufferRef buffer, String direction, int peer, int tag) {
        return activity(name, Operations.describe(buffer + " " + direction, peer, tag));
    }

    private S receive(BufferRef buffer, T type, int source, int tag, long timeoutNanos, long start) {
        long length = source < 0 || tag < 0
                ? Engine.NOT_RECEIVED
                : engine.tryReceiveNext(
                        members.peer(source),
                        context,
                        tag,
                        buffer.type.id,
                        buffer.memory,
                        buffer.offset,
                        buffer.byteSize,
                        timeoutNanos);
        return length == Engine.NOT_RECEIVED
                ? finishReceive(post(buffer, source, tag, true), buffer, type, timeoutNanos, start)
                : status(source, tag, length, type);
    }

    private @Nullable Receive post(BufferRef buffer, int source, int tag, boolean blocking) {
        if (buffer.stream != null && !blocking && source != RankMap.PROC_NULL) {
            DeviceEvent event = buffer.stream.mark();
            return started(engine.streamOrder()
                    .receive(event, members.peer(source), context, tag, buffer.memory, buffer.offset, buffer.byteSize));
        }
        return source == RankMap.PROC_NULL
                ? null
                : started(engine.receive(
                        members.peer(source), context, tag, buffer.memory, buffer.offset, buffer.byteSize, blocking));
    }

    /** Fails the new operation if the communicator has been revoked since the call was checked. */
    private <O extends Operation> @Nullable O started(@Nullable O operation) {
        if (operation != null) {
            revocation.enforce();
        }
        return operation;
    }

    private void finishSend(@Nullable Send send, long timeoutNanos, long start) {
        if (send != null) {
            await(send, timeoutNanos, start);
            Operations.checkFailure(waiter, send);
            send.recycle();
        }
    }

    /** Ends the send of a sendRecv whose receive has thrown. It is withdrawn, unless only the message was bad. */
    private void giveUp(@Nullable Send send, Throwable trouble, long timeoutNanos, long start) {
        boolean badMessage = trouble instanceof TruncatedException
                || (trouble.getClass() == MpiException.class && trouble.getCause() == null);
        if (badMessage) {
            finishSend(send, timeoutNanos, start);
        }
        withdraw(badMessage ? null : send, trouble);
    }

    /** Withdraws the send of a sendRecv, or notes in the exception that it has finished. */
    private void withdraw(@Nullable Send send, Throwable trouble) {
        if (send != null) {
            waiter.cancelAndWait(send);
        }
        if (send == null || send.status() == CompletionStatus.DONE) {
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
            Operations.awaitRest(this, operation, timeoutNanos, start, null);
        } catch (RuntimeException e) {
            waiter.cancelAndWait(operation);
            // If the operation was matched in the meantime, it has now finished, and its message must not be lost.
            if (operation.status() == CompletionStatus.CANCELLED) {
                throw e;
            }
        }
    }

    private static IllegalArgumentException badTag(int tag, String alternative) {
        return new IllegalArgumentException(
                "tag " + tag + " is negative; give 0 to " + Integer.MAX_VALUE + alternative);
    }
}
