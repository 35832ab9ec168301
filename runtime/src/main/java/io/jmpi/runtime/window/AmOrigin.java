package io.jmpi.runtime.window;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.rma.Completion;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.datatype.BufferRef;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The origin side of active messages: the requests that this rank has made, until they are answered. An access goes
 * this way if no transport reaches the memory or has the update. Used under the engine's lock.
 */
final class AmOrigin {
    /** An update is cut into parts of this size, since its target holds the operands beside the window. */
    static final int MAX_UPDATE_BYTES = 64 << 10;

    private final Engine engine;
    private final Map<Integer, AmRequest> unanswered = new HashMap<>();

    /** The requests that have been answered or have failed, but whose data message is still under way. */
    private final ArrayDeque<AmRequest> ending = new ArrayDeque<>();

    /** For each peer, oldest first, the requests whose data is being sent. A peer must be told if that fails. */
    private final Map<Integer, ArrayDeque<AmRequest>> sending = new HashMap<>();

    private int lastId;

    private final class AmRequest {
        final int id = nextId();
        final int peer;
        final Completion completion;
        Consumer<byte[]> reader = _ -> {};

        @Nullable
        Operation send;

        @Nullable
        Operation receive;

        @Nullable
        Failure failure;

        AmRequest(int peer, Completion completion) {
            this.peer = peer;
            this.completion = completion;
        }

        /** Keeps the first failure. */
        void fail(CompletionStatus status, String cause) {
            if (failure == null) {
                failure = new Failure(status, peer, cause);
            }
        }

        boolean tryEnd() {
            if ((send != null && !send.isDone()) || (receive != null && !receive.isDone())) {
                return false;
            }
            check(send);
            check(receive);
            completion.ended(failure);
            return true;
        }

        private void check(@Nullable Operation message) {
            if (message != null && message.status() != CompletionStatus.DONE) {
                if (message.status() == CompletionStatus.BUFFER_FREED
                        || message.status() == CompletionStatus.DEVICE_FAILED) {
                    // If the target refused the request, that was only a consequence of this failure.
                    failure = null;
                }
                fail(CompletionStatus.BUFFER_FREED, AmTarget.causeOf(message));
            }
        }
    }

    AmOrigin(Engine engine) {
        this.engine = engine;
    }

    /** Makes a request that moves none of the user's data. {@code reader} gets the data of the answer. */
    void ask(int peer, AmHeader header, Consumer<byte[]> reader, Completion completion) {
        AmRequest request = new AmRequest(peer, completion);
        request.reader = reader;
        send(request, header.with(request.id, header.data()));
    }

    /** Makes a request that has no arguments, and whose answer has no data. */
    void ask(Target target, AmHeader.Type type, Completion completion) {
        ask(target.rank, AmHeader.of(type, target.window, 0, 0), _ -> {}, completion);
    }

    /** Makes a request whose answer nobody waits for. */
    void tell(Target target, AmHeader.Type type) {
        ask(target, type, new CompletionCounter(target.rank, 1));
    }

    void access(Target target, long address, RmaOp op, Completion completion) {
        if (!op.isUpdate() || op.length() <= MAX_UPDATE_BYTES) {
            start(target, address, op, completion);
            return;
        }
        Completion parts =
                new CompletionCounter(target.rank, Math.ceilDiv(op.length(), MAX_UPDATE_BYTES), completion::ended);
        for (long at = 0; at < op.length(); at += MAX_UPDATE_BYTES) {
            start(target, address + at, op.part(at, Math.min(MAX_UPDATE_BYTES, op.length() - at)), parts);
        }
    }

    void onAnswer(int peer, AmHeader answer) {
        AmRequest request = unanswered.get(answer.id());
        if (request == null || request.peer != peer) {
            return;
        }
        unanswered.remove(answer.id());
        if (answer.type() == AmHeader.Type.REFUSED) {
            abort(request, CompletionStatus.ACCESS_FAILED, new String(answer.data(), UTF_8));
            return;
        }
        try {
            request.reader.accept(answer.data());
        } catch (RuntimeException e) {
            request.fail(CompletionStatus.BUFFER_FREED, causeOf(e));
        }
        end(request);
    }

    int poll() {
        if (!sending.isEmpty()) {
            sending.values().removeIf(this::reportFailedSends);
        }
        int before = ending.size();
        for (int remaining = before; remaining > 0; remaining--) {
            end(ending.remove());
        }
        return Math.max(0, before - ending.size());
    }

    /** Fails the requests to ranks that will never answer. */
    void failAll(IntPredicate isGone, String cause) {
        List<AmRequest> failed = new ArrayList<>(ending);
        failed.addAll(unanswered.values());
        failed.removeIf(request -> !isGone.test(request.peer));
        ending.removeIf(request -> isGone.test(request.peer));
        unanswered.values().removeIf(request -> isGone.test(request.peer));
        failed.forEach(request -> abort(request, CompletionStatus.PEER_FAILED, cause));
    }

    /** Tells a peer not to wait for the data of sends that have failed. Returns whether all sends have ended. */
    private boolean reportFailedSends(ArrayDeque<AmRequest> requests) {
        for (AmRequest oldest = requests.peek(); oldest != null; oldest = requests.peek()) {
            Operation send = Objects.requireNonNull(oldest.send);
            if (!send.isDone()) {
                return false;
            }
            requests.remove();
            if (send.status() != CompletionStatus.DONE && unanswered.containsKey(oldest.id)) {
                AmHeader.of(AmHeader.Type.CANCEL, 0, 0, 0)
                        .with(oldest.id, AmHeader.NO_DATA)
                        .sendTo(oldest.peer, engine);
            }
        }
        return true;
    }

    private void start(Target target, long address, RmaOp op, Completion completion) {
        AmRequest request = new AmRequest(target.rank, completion);
        byte[] data;
        try {
            data = startMessages(request, op);
        } catch (RuntimeException e) {
            abort(request, CompletionStatus.BUFFER_FREED, causeOf(e));
            return;
        }
        send(
                request,
                new AmHeader(op.kind(), request.id, target.window, address, op.length(), op.op(), op.element(), data));
    }

    /** Starts the messages for data that does not fit into a header, and returns the data that does. */
    private byte[] startMessages(AmRequest request, RmaOp op) {
        BufferRef source = op.source();
        BufferRef result = op.result();
        long length = op.length();
        if (result != null && length <= AmHeader.MAX_DATA) {
            request.reader = fetched ->
                    BufferRef.of(Arrays.copyOf(fetched, (int) length)).copyTo(result, length);
        } else if (result != null) {
            request.receive = engine.receive(
                    request.peer, AmHeader.DATA_TO_ORIGIN, request.id, result.memory, result.offset, length, false);
        }
        if (source != null && length <= AmHeader.MAX_DATA && source.memory.isCopyable()) {
            return RmaOp.read(source, length);
        }
        if (source != null) {
            request.send = engine.send(
                    request.peer,
                    AmHeader.DATA_TO_TARGET,
                    request.id,
                    0,
                    source.memory,
                    source.offset,
                    length,
                    SendMode.NONBLOCKING);
        }
        return op.kind() == AmHeader.Type.SWAP
                ? ByteBuffer.allocate(2 * Long.BYTES)
                        .putLong(op.expected())
                        .putLong(op.replacement())
                        .array()
                : AmHeader.NO_DATA;
    }

    private void send(AmRequest request, AmHeader header) {
        Failure departure = engine.failureOf(request.peer);
        if (departure != null) {
            abort(request, CompletionStatus.PEER_FAILED, departure.cause());
            return;
        }
        unanswered.put(request.id, request);
        if (request.send != null) {
            sending.computeIfAbsent(request.peer, _ -> new ArrayDeque<>()).add(request);
        }
        header.sendTo(request.peer, engine);
    }

    private void abort(AmRequest request, CompletionStatus status, String cause) {
        request.fail(status, cause);
        if (request.send != null) {
            engine.cancel(request.send);
        }
        if (request.receive != null) {
            engine.cancel(request.receive);
        }
        end(request);
    }

    private void end(AmRequest request) {
        if (!request.tryEnd()) {
            ending.add(request);
        }
    }

    /** An id serves as a tag too, so it is never negative. */
    private int nextId() {
        do {
            lastId = (lastId + 1) & Integer.MAX_VALUE;
        } while (unanswered.containsKey(lastId));
        return lastId;
    }

    private static String causeOf(RuntimeException thrown) {
        return thrown instanceof IllegalStateException ? AmTarget.ARENA_CLOSED : String.valueOf(thrown.getMessage());
    }
}
