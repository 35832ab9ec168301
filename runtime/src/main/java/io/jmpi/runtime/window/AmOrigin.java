package io.jmpi.runtime.window;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.rma.Completion;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.SendMode;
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
 * The requests that this rank has made of other ranks' {@linkplain AmTarget agents}, until they are answered. Accesses
 * go this way where no transport reaches the memory or has the update. Used under the engine's lock.
 */
final class AmOrigin {
    /** An update is cut into parts that its target can hold beside the window. */
    static final int MAX_UPDATE_BYTES = 64 << 10;

    private final Engine engine;
    private final Map<Integer, Errand> open = new HashMap<>();

    /** Answered, but with a message still under way. */
    private final ArrayDeque<Errand> ending = new ArrayDeque<>();

    /** For each peer, oldest first, the requests whose data may yet fail to leave. Its agent would wait for that. */
    private final Map<Integer, ArrayDeque<Errand>> sending = new HashMap<>();

    private int nextNumber;

    private static final class Errand {
        final int peer;
        final Completion completion;
        int number;
        Consumer<byte[]> reader = _ -> {};

        @Nullable
        Operation send;

        @Nullable
        Operation receive;

        @Nullable
        CompletionStatus failure;

        String cause = "";

        Errand(int peer, Completion completion) {
            this.peer = peer;
            this.completion = completion;
        }

        void fail(CompletionStatus kind, String why) {
            if (failure == null) {
                failure = kind;
                cause = why;
            }
        }

        boolean tryEnd() {
            if ((send != null && !send.isDone()) || (receive != null && !receive.isDone())) {
                return false;
            }
            check(send);
            check(receive);
            if (failure == null) {
                completion.completed();
            } else {
                completion.failed(failure, cause);
            }
            return true;
        }

        private void check(@Nullable Operation message) {
            if (message != null && message.outcome() != CompletionStatus.DONE) {
                if (message.outcome() == CompletionStatus.BUFFER_FREED
                        || message.outcome() == CompletionStatus.DEVICE_FAILED) {
                    // The target's refusal was only the echo of this.
                    failure = null;
                }
                fail(CompletionStatus.BUFFER_FREED, AmTarget.troubleOf(message));
            }
        }
    }

    AmOrigin(Engine engine) {
        this.engine = engine;
    }

    /** Makes a request that moves none of the user's data. {@code reader} gets what its answer holds. */
    void ask(int peer, AmHeader request, Consumer<byte[]> reader, Completion completion) {
        Errand errand = new Errand(peer, completion);
        errand.reader = reader;
        send(errand, request.with(nextNumber(), request.data()));
    }

    /** Makes a request whose answer nobody waits for. */
    void tell(int peer, AmHeader request) {
        ask(peer, request, _ -> {}, new CompletionCounter(1));
    }

    void access(int peer, long window, long address, RmaOp order, Completion completion) {
        long step = order.isUpdate() ? MAX_UPDATE_BYTES : order.length();
        Completion joined = order.length() <= step
                ? completion
                : new CompletionCounter(Math.ceilDiv(order.length(), step), completion);
        for (long at = 0; at < order.length(); at += step) {
            AmHeader request = AmHeader.of(typeOf(order), window, address + at, Math.min(step, order.length() - at));
            accessPart(new Errand(peer, joined), request.by(order.op(), order.element()), order, at);
        }
    }

    void onAnswer(int peer, AmHeader answer) {
        Errand errand = open.get(answer.errand());
        if (errand == null || errand.peer != peer) {
            return;
        }
        open.remove(answer.errand());
        if (answer.type() == AmHeader.Type.REFUSED) {
            abandon(errand, CompletionStatus.ACCESS_FAILED, new String(answer.data(), UTF_8));
            return;
        }
        try {
            errand.reader.accept(answer.data());
        } catch (RuntimeException e) {
            errand.fail(CompletionStatus.BUFFER_FREED, causeOf(e));
        }
        end(errand);
    }

    int poll() {
        if (!sending.isEmpty()) {
            sending.values().removeIf(this::cancelUnsent);
        }
        int ended = 0;
        for (int remaining = ending.size(); remaining > 0; remaining--) {
            Errand errand = ending.remove();
            if (errand.tryEnd()) {
                ended++;
            } else {
                ending.add(errand);
            }
        }
        return ended;
    }

    /** Fails what has been asked of ranks that will never answer. */
    void failAll(IntPredicate isGone, String cause) {
        List<Errand> doomed = new ArrayList<>(ending);
        doomed.addAll(open.values());
        doomed.removeIf(errand -> !isGone.test(errand.peer));
        ending.removeIf(errand -> isGone.test(errand.peer));
        open.values().removeIf(errand -> isGone.test(errand.peer));
        doomed.forEach(errand -> abandon(errand, CompletionStatus.PEER_FAILED, cause));
    }

    /** Tells a peer of the sends that have failed, and returns whether all of them have ended. */
    private boolean cancelUnsent(ArrayDeque<Errand> errands) {
        for (Errand oldest = errands.peek(); oldest != null; oldest = errands.peek()) {
            Operation send = Objects.requireNonNull(oldest.send);
            if (!send.isDone()) {
                return false;
            }
            errands.remove();
            if (send.outcome() != CompletionStatus.DONE && open.containsKey(oldest.number)) {
                AmHeader news = AmHeader.of(AmHeader.Type.CANCEL, 0, 0, 0).with(oldest.number, AmHeader.NO_DATA);
                engine.sendActiveMessage(oldest.peer, AmHeader.SIGNALS, news.encode());
            }
        }
        return true;
    }

    private void accessPart(Errand errand, AmHeader request, RmaOp order, long at) {
        int number = nextNumber();
        byte[] data;
        try {
            data = startMessages(errand, number, order, at, request.length());
        } catch (RuntimeException e) {
            abandon(errand, CompletionStatus.BUFFER_FREED, causeOf(e));
            return;
        }
        send(errand, request.with(number, data));
    }

    /** Starts the messages for what does not fit into a note, and returns the data that does. */
    private byte[] startMessages(Errand errand, int number, RmaOp order, long at, long length) {
        Bytes source = order.source() == null ? null : order.source().plus(at);
        Bytes result = order.result() == null ? null : order.result().plus(at);
        if (result != null && length <= AmHeader.ROOM) {
            errand.reader = fetched -> result.write(Arrays.copyOf(fetched, (int) length));
        } else if (result != null) {
            errand.receive = engine.receive(
                    errand.peer, AmHeader.DATA_TO_ORIGIN, number, result.memory(), result.offset(), length, false);
        }
        if (source != null && length <= AmHeader.ROOM && source.memory().isCopyable()) {
            return source.read(length);
        }
        if (source != null) {
            errand.send = engine.send(
                    errand.peer,
                    AmHeader.DATA_TO_TARGET,
                    number,
                    0,
                    source.memory(),
                    source.offset(),
                    length,
                    SendMode.NONBLOCKING);
        }
        return order.verb() == RmaOp.Verb.SWAP
                ? ByteBuffer.allocate(2 * Long.BYTES)
                        .putLong(order.expected())
                        .putLong(order.replacement())
                        .array()
                : AmHeader.NO_DATA;
    }

    private void send(Errand errand, AmHeader request) {
        Failure absence = engine.failureOf(errand.peer);
        if (absence == null) {
            errand.number = request.errand();
            open.put(errand.number, errand);
            if (errand.send != null) {
                sending.computeIfAbsent(errand.peer, _ -> new ArrayDeque<>()).add(errand);
            }
            engine.sendActiveMessage(errand.peer, AmHeader.SIGNALS, request.encode());
        } else {
            abandon(errand, CompletionStatus.PEER_FAILED, absence.cause());
        }
    }

    private void abandon(Errand errand, CompletionStatus failure, String cause) {
        errand.fail(failure, cause);
        if (errand.send != null) {
            engine.cancel(errand.send);
        }
        if (errand.receive != null) {
            engine.cancel(errand.receive);
        }
        end(errand);
    }

    private void end(Errand errand) {
        if (!errand.tryEnd()) {
            ending.add(errand);
        }
    }

    /** It serves as a tag too, so it is never negative. */
    private int nextNumber() {
        do {
            nextNumber = (nextNumber + 1) & Integer.MAX_VALUE;
        } while (open.containsKey(nextNumber));
        return nextNumber;
    }

    private static String causeOf(RuntimeException thrown) {
        return thrown instanceof IllegalStateException ? AmTarget.ARENA_CLOSED : String.valueOf(thrown.getMessage());
    }

    private static AmHeader.Type typeOf(RmaOp order) {
        return switch (order.verb()) {
            case PUT -> AmHeader.Type.PUT;
            case GET -> AmHeader.Type.GET;
            case UPDATE -> AmHeader.Type.UPDATE;
            case FETCH -> AmHeader.Type.FETCH;
            case SWAP -> AmHeader.Type.SWAP;
        };
    }
}
