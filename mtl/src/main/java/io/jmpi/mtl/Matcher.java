package io.jmpi.mtl;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.FrameCursor;
import io.jmpi.mtl.unexpected.BlockPool;
import io.jmpi.mtl.unexpected.UnexpectedHeader;
import io.jmpi.mtl.unexpected.UnexpectedMessages;
import io.jmpi.sys.DontInline;
import io.jmpi.sys.NativeMemory;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Pairs messages with receives by MPI's rules: a message takes the oldest receive that accepts it, and a receive takes
 * the oldest message that it accepts.
 */
final class Matcher {
    private static final int MAX_REVOKED_CONTEXTS = 1024;

    private final PostedReceives posted = new PostedReceives();
    private final UnexpectedMessages unexpected = new UnexpectedMessages();
    private final BlockPool pool = new BlockPool();
    private final PeerTable peers;

    private final ContextSet closedContexts = new ContextSet();
    /** Only the latest are kept, since a message arrives at most moments after its context is revoked. */
    private final SequencedSet<Long> revokedContexts = new LinkedHashSet<>();

    private final Set<ProbeResult> claimed = new LinkedHashSet<>();
    private DiscardListener listener = (_, _, _) -> {};
    private boolean closing;

    Matcher(PeerTable peers) {
        this.peers = peers;
    }

    @DontInline
    void onEager(Peer from, long frame, int payloadLength) {
        long payload = frame + FrameLayout.EAGER_HEADER;
        Receive receive = takeReceive(from, frame, payloadLength);
        if (receive != null) {
            from.deliver(receive, payload);
            return;
        }
        long message = pool.allocate(UnexpectedHeader.sizeOfEager(payloadLength));
        putEnvelope(message, from, frame, payloadLength, UnexpectedHeader.EAGER);
        NativeMemory.copy(payload, UnexpectedHeader.body(message), payloadLength);
        store(message);
    }

    /** Returns false, and changes nothing, unless the frame is eager and fits a posted receive in host memory. */
    @DontInline
    boolean tryDeliver(Peer from, FrameCursor frame, int payloadLength) {
        long prefix = frame.word(0);
        int tag = (int) (prefix >> Integer.SIZE);
        Receive receive = (int) prefix == FrameLayout.EAGER && tag >= 0
                ? posted.find(frame.word(FrameLayout.CONTEXT_OFFSET), from.id, tag)
                : null;
        if (receive == null
                || payloadLength > receive.length
                || receive.isOnDevice()
                || !receive.canTouchMemory()
                || receive.gate != null) {
            return false;
        }
        posted.remove(receive);
        receive.match(from.id, tag, frame.word(FrameLayout.HEADER_DATA_OFFSET), payloadLength);
        from.returnCredit(payloadLength);
        receive.write(frame, payloadLength);
        receive.complete(CompletionStatus.DONE);
        return true;
    }

    @DontInline
    void onRts(Peer from, long frame, int payloadLength) {
        long length =
                ProtocolException.checkRange("the length in an RTS", FrameLayout.rtsLength(frame), 0, Long.MAX_VALUE);
        int sendersId = FrameLayout.rtsId(frame);
        ProtocolException.checkRange("the id in an RTS", sendersId, 0, Integer.MAX_VALUE);
        long descriptor =
                ProtocolException.checkRange("a descriptor", FrameLayout.rtsDescriptor(frame), 0, Long.MAX_VALUE);
        long payload = frame + FrameLayout.RTS_PAYLOAD_OFFSET;
        Receive receive = takeReceive(from, frame, length);
        if (receive != null) {
            receive.arrival = unexpected.nextArrival();
            from.rndv.accept(receive, sendersId, descriptor, payload, payloadLength);
            return;
        }
        long message = pool.allocate(UnexpectedHeader.sizeOfRts(payloadLength));
        putEnvelope(message, from, frame, length, sendersId);
        UnexpectedHeader.putRts(message, descriptor, payload, payloadLength);
        store(message);
    }

    /** Drops an RTS, and returns false if it has been matched already. */
    boolean dropRts(Peer from, long context, int tag, int sendersId) {
        long message = sendersId < 0 ? UnexpectedHeader.NONE : unexpected.findRts(context, from.id, tag, sendersId);
        if (message == UnexpectedHeader.NONE) {
            return false;
        }
        unexpected.remove(message);
        pool.free(message, UnexpectedHeader.size(message));
        return true;
    }

    /** Gives the receive a message that has already arrived, if there is one for it. */
    boolean tryMatch(Receive receive) {
        long message = unexpected.find(receive.context, receive.peer, receive.tag);
        if (message == UnexpectedHeader.NONE) {
            return false;
        }
        unexpected.remove(message);
        consume(message, receive);
        return true;
    }

    /** Whether a new receive for this source and tag would have to give way to an older message or receive. */
    boolean hasOlderMatch(long context, int source, int tag) {
        return unexpected.find(context, source, tag) != UnexpectedHeader.NONE || hasPosted(context, source, tag);
    }

    void forOldestUnexpected(int mostPerSender, LongConsumer visitor) {
        unexpected.forOldest(mostPerSender, visitor);
    }

    List<Receive> posted() {
        return posted.select(_ -> true);
    }

    boolean hasPosted(long context, int source, int tag) {
        return posted.find(context, source, tag) != null;
    }

    boolean hasPosted() {
        return !posted.isEmpty();
    }

    boolean isPosted(Receive receive) {
        return posted.contains(receive);
    }

    void post(Receive receive) {
        posted.add(receive);
    }

    /** Returns false if the receive has been matched already. */
    boolean withdraw(Receive receive) {
        return posted.remove(receive);
    }

    List<Receive> withdrawAll(Predicate<Receive> wanted) {
        return posted.removeAll(wanted);
    }

    @Nullable
    ProbeResult probe(long context, int source, int tag, boolean claim) {
        long message = unexpected.find(context, source, tag);
        if (message == UnexpectedHeader.NONE) {
            return null;
        }
        ProbeResult probed = new ProbeResult(message, claim);
        if (claim) {
            claimed.add(probed);
            peers.get(probed.peer()).takenWithoutCredit++;
            unexpected.remove(message);
        }
        return probed;
    }

    /** Returns the message that a probe has claimed, for {@link #consumeClaimed}. */
    long take(ProbeResult probed) {
        long message = probed.claimed;
        probed.claimed = UnexpectedHeader.NONE;
        claimed.remove(probed);
        return message;
    }

    void setListener(DiscardListener told) {
        listener = told;
    }

    /**
     * Discards the unexpected messages of a context, and from now on those that no posted receive takes as they arrive.
     */
    void closeContext(long context) {
        closedContexts.add(context);
        unexpected.forEachIn(context, this::removeAndDiscard);
    }

    /** As {@link #closeContext}, but the listener is not told, since leaving messages behind is the purpose. */
    void revokeContext(long context) {
        if (revokedContexts.add(context) && revokedContexts.size() > MAX_REVOKED_CONTEXTS) {
            revokedContexts.removeFirst();
        }
        closeContext(context);
    }

    /** As {@link #closeContext}, for all contexts, and for claimed messages too. */
    void closeAllContexts() {
        closing = true;
        unexpected.forOldest(Integer.MAX_VALUE, this::removeAndDiscard);
        List.copyOf(claimed).forEach(probed -> discard(take(probed)));
    }

    /** Gives the receive a message that a probe has claimed, and that therefore no other receive can have. */
    void consumeClaimed(long message, Receive receive) {
        consume(message, receive);
        receive.takenAtMatch = -1;
    }

    /** Treats the RTS that a receive has matched as if that receive had never been posted. */
    void restore(Receive former, long descriptor) {
        long message = pool.allocate(UnexpectedHeader.sizeOfRts(0));
        UnexpectedHeader.putEnvelope(
                message,
                former.context,
                former.peer,
                former.tag,
                former.headerData,
                former.messageLength(),
                former.remoteId);
        UnexpectedHeader.putRts(message, descriptor, 0, 0);
        UnexpectedHeader.putArrival(message, former.arrival);
        Receive next = posted.find(former.context, former.peer, former.tag);
        if (next != null) {
            posted.remove(next);
            consume(message, next);
        } else if (isClosed(former.context)) {
            discard(message);
        } else {
            unexpected.insert(message);
        }
    }

    /** Gives the receive a message that is no longer in the index. */
    @DontInline
    private void consume(long message, Receive receive) {
        Peer from = peers.get(UnexpectedHeader.source(message));
        receive.match(
                from.id,
                UnexpectedHeader.tag(message),
                UnexpectedHeader.headerData(message),
                UnexpectedHeader.length(message));
        if (UnexpectedHeader.isEager(message)) {
            from.deliver(receive, UnexpectedHeader.body(message));
        } else {
            receive.arrival = UnexpectedHeader.arrival(message);
            from.rndv.accept(
                    receive,
                    UnexpectedHeader.sendersId(message),
                    UnexpectedHeader.descriptor(message),
                    UnexpectedHeader.rtsPayload(message),
                    UnexpectedHeader.rtsPayloadLength(message));
        }
        pool.free(message, UnexpectedHeader.size(message));
    }

    void close() {
        pool.close();
    }

    private static void putEnvelope(long message, Peer from, long frame, long length, int sendersId) {
        UnexpectedHeader.putEnvelope(
                message,
                FrameLayout.context(frame),
                from.id,
                FrameLayout.tag(frame),
                FrameLayout.headerData(frame),
                length,
                sendersId);
    }

    private void store(long message) {
        if (isClosed(UnexpectedHeader.context(message))) {
            discard(message);
        } else {
            unexpected.add(message);
        }
    }

    private boolean isClosed(long context) {
        return closing || closedContexts.contains(context);
    }

    private void removeAndDiscard(long message) {
        unexpected.remove(message);
        discard(message);
    }

    private void discard(long message) {
        Peer from = peers.get(UnexpectedHeader.source(message));
        boolean revoked = revokedContexts.contains(UnexpectedHeader.context(message));
        if (UnexpectedHeader.isEager(message)) {
            from.returnCredit(UnexpectedHeader.length(message));
        } else {
            from.rndv.refuse(
                    UnexpectedHeader.sendersId(message),
                    closing
                            ? FrameLayout.RANK_CLOSING
                            : revoked ? FrameLayout.CONTEXT_REVOKED : FrameLayout.CONTEXT_CLOSED);
        }
        if (!revoked) {
            listener.onDiscarded(UnexpectedHeader.context(message), from.id, UnexpectedHeader.tag(message));
        }
        pool.free(message, UnexpectedHeader.size(message));
    }

    private @Nullable Receive takeReceive(Peer from, long frame, long length) {
        int tag = FrameLayout.tag(frame);
        ProtocolException.checkRange("a tag", tag, 0, Integer.MAX_VALUE);
        Receive receive = posted.find(FrameLayout.context(frame), from.id, tag);
        if (receive != null) {
            posted.remove(receive);
            receive.match(from.id, tag, FrameLayout.headerData(frame), length);
        }
        return receive;
    }
}
