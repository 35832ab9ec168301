package io.jmpi.mtl;

import io.jmpi.mtl.unexpected.BlockPool;
import io.jmpi.mtl.unexpected.UnexpectedHeader;
import io.jmpi.mtl.unexpected.UnexpectedMessages;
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
    /** Only the latest, since messages come late only by moments. */
    private final SequencedSet<Long> revokedContexts = new LinkedHashSet<>();

    private final Set<ProbeResult> claimed = new LinkedHashSet<>();
    private DiscardListener listener = (_, _, _) -> {};
    private boolean closing;

    Matcher(PeerTable peers) {
        this.peers = peers;
    }

    void onEager(Peer from, long frame, int payloadLength) {
        long payload = frame + FrameLayout.EAGER_HEADER;
        Receive receive = takeReceive(from, frame, payloadLength);
        if (receive != null) {
            from.deliver(receive, payload);
            return;
        }
        long held = pool.allocate(UnexpectedHeader.sizeOfEager(payloadLength));
        UnexpectedHeader.putEnvelope(held, from.id, frame, payloadLength, Operation.NO_HANDLE);
        NativeMemory.copy(payload, UnexpectedHeader.body(held), payloadLength);
        hold(held);
    }

    void onOffer(Peer from, long frame) {
        long length = FrameLayout.offeredLength(frame);
        int handle = FrameLayout.offeredHandle(frame);
        ProtocolException.check(length >= 0 && handle >= 0, "it offered a negative length or handle");
        Receive receive = takeReceive(from, frame, length);
        if (receive != null) {
            from.accept(receive, handle, FrameLayout.offeredExposure(frame));
            return;
        }
        long held = pool.allocate(UnexpectedHeader.sizeOfOffer());
        UnexpectedHeader.putEnvelope(held, from.id, frame, length, handle);
        NativeMemory.putLong(UnexpectedHeader.body(held), FrameLayout.offeredExposure(frame));
        hold(held);
    }

    /** Drops an offer, and returns false if it has been matched already. */
    boolean forgetOffer(Peer from, long context, int tag, int handle) {
        long held = handle < 0 ? UnexpectedHeader.NONE : unexpected.findOffer(context, from.id, tag, handle);
        if (held == UnexpectedHeader.NONE) {
            return false;
        }
        unexpected.remove(held);
        pool.free(held, UnexpectedHeader.size(held));
        return true;
    }

    /** Gives the receive a message that has already arrived, if there is one for it. */
    boolean tryMatch(Receive receive) {
        long held = unexpected.find(receive.context, receive.peer, receive.tag);
        if (held == UnexpectedHeader.NONE) {
            return false;
        }
        unexpected.remove(held);
        consume(held, receive);
        return true;
    }

    /** Whether a new receive for this source and tag would have to give way to an older message or receive. */
    boolean hasRival(long context, int source, int tag) {
        return unexpected.find(context, source, tag) != UnexpectedHeader.NONE || hasPosted(context, source, tag);
    }

    void forOldestHeld(int mostPerSender, LongConsumer visitor) {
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

    List<Receive> withdrawAll(Predicate<Receive> doomed) {
        return posted.removeAll(doomed);
    }

    @Nullable
    ProbeResult probe(long context, int source, int tag, boolean claim) {
        long held = unexpected.find(context, source, tag);
        if (held == UnexpectedHeader.NONE) {
            return null;
        }
        ProbeResult envelope = new ProbeResult(held, claim);
        if (claim) {
            claimed.add(envelope);
            unexpected.remove(held);
        }
        return envelope;
    }

    /** Returns the message that a probe has claimed, for {@link #consume}. */
    long take(ProbeResult envelope) {
        long held = envelope.claimed;
        envelope.claimed = UnexpectedHeader.NONE;
        claimed.remove(envelope);
        return held;
    }

    void setListener(DiscardListener told) {
        listener = told;
    }

    /** Discards the held messages of a context, and from now on those that no posted receive takes as they arrive. */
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
        List.copyOf(claimed).forEach(envelope -> discard(take(envelope)));
    }

    /** Gives the receive a message that is no longer in the index. */
    void consume(long held, Receive receive) {
        Peer from = peers.get(UnexpectedHeader.source(held));
        receive.match(from.id, UnexpectedHeader.tag(held), UnexpectedHeader.note(held), UnexpectedHeader.length(held));
        if (UnexpectedHeader.isEager(held)) {
            from.deliver(receive, UnexpectedHeader.body(held));
        } else {
            from.accept(receive, UnexpectedHeader.handle(held), NativeMemory.getLong(UnexpectedHeader.body(held)));
        }
        pool.free(held, UnexpectedHeader.size(held));
    }

    void close() {
        pool.close();
    }

    private void hold(long held) {
        if (closing || closedContexts.contains(UnexpectedHeader.context(held))) {
            discard(held);
        } else {
            unexpected.add(held);
        }
    }

    private void removeAndDiscard(long held) {
        unexpected.remove(held);
        discard(held);
    }

    private void discard(long held) {
        Peer from = peers.get(UnexpectedHeader.source(held));
        boolean revoked = revokedContexts.contains(UnexpectedHeader.context(held));
        if (UnexpectedHeader.isEager(held)) {
            from.returnCredit(UnexpectedHeader.length(held));
        } else {
            from.refuse(
                    UnexpectedHeader.handle(held),
                    closing
                            ? FrameLayout.RANK_CLOSING
                            : revoked ? FrameLayout.CONTEXT_REVOKED : FrameLayout.CONTEXT_CLOSED);
        }
        if (!revoked) {
            listener.onDiscarded(UnexpectedHeader.context(held), from.id, UnexpectedHeader.tag(held));
        }
        pool.free(held, UnexpectedHeader.size(held));
    }

    private @Nullable Receive takeReceive(Peer from, long frame, long length) {
        int tag = FrameLayout.tag(frame);
        ProtocolException.check(tag >= 0, "it sent a negative tag");
        Receive receive = posted.find(FrameLayout.context(frame), from.id, tag);
        if (receive != null) {
            posted.remove(receive);
            receive.match(from.id, tag, FrameLayout.note(frame), length);
        }
        return receive;
    }
}
