package io.jmpi.mtl;

import io.jmpi.btl.Raw;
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

    private final Set<Envelope> claimed = new LinkedHashSet<>();
    private DiscardListener listener = (_, _, _) -> {};
    private boolean closing;

    Matcher(PeerTable peers) {
        this.peers = peers;
    }

    void onEager(Peer from, long frame, int payloadLength) {
        long payload = frame + Wire.EAGER_HEADER;
        Receive receive = takeReceive(from, frame, payloadLength);
        if (receive != null) {
            from.deliver(receive, payload);
            return;
        }
        long held = pool.allocate(Held.sizeOfEager(payloadLength));
        Held.putEnvelope(held, from.id, frame, payloadLength, Operation.NO_HANDLE);
        Raw.copy(payload, Held.body(held), payloadLength);
        hold(held);
    }

    void onOffer(Peer from, long frame) {
        long length = Wire.offeredLength(frame);
        int handle = Wire.offeredHandle(frame);
        ProtocolException.check(length >= 0 && handle >= 0, "it offered a negative length or handle");
        Receive receive = takeReceive(from, frame, length);
        if (receive != null) {
            from.accept(receive, handle, Wire.offeredExposure(frame));
            return;
        }
        long held = pool.allocate(Held.sizeOfOffer());
        Held.putEnvelope(held, from.id, frame, length, handle);
        Raw.putLong(Held.body(held), Wire.offeredExposure(frame));
        hold(held);
    }

    /** Drops an offer, and returns false if it has been matched already. */
    boolean forgetOffer(Peer from, long context, int tag, int handle) {
        long held = handle < 0 ? Held.NONE : unexpected.findOffer(context, from.id, tag, handle);
        if (held == Held.NONE) {
            return false;
        }
        unexpected.remove(held);
        pool.free(held, Held.size(held));
        return true;
    }

    /** Gives the receive a message that has already arrived, if there is one for it. */
    boolean tryMatch(Receive receive) {
        long held = unexpected.find(receive.context, receive.peer, receive.tag);
        if (held == Held.NONE) {
            return false;
        }
        unexpected.remove(held);
        consume(held, receive);
        return true;
    }

    /** Whether a new receive for this source and tag would have to give way to an older message or receive. */
    boolean hasRival(long context, int source, int tag) {
        return unexpected.find(context, source, tag) != Held.NONE || hasPosted(context, source, tag);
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
    Envelope probe(long context, int source, int tag, boolean claim) {
        long held = unexpected.find(context, source, tag);
        if (held == Held.NONE) {
            return null;
        }
        Envelope envelope = new Envelope(held, claim);
        if (claim) {
            claimed.add(envelope);
            unexpected.remove(held);
        }
        return envelope;
    }

    /** Returns the message that a probe has claimed, for {@link #consume}. */
    long take(Envelope envelope) {
        long held = envelope.claimed;
        envelope.claimed = Held.NONE;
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
        Peer from = peers.get(Held.source(held));
        receive.match(from.id, Held.tag(held), Held.note(held), Held.length(held));
        if (Held.isEager(held)) {
            from.deliver(receive, Held.body(held));
        } else {
            from.accept(receive, Held.handle(held), Raw.getLong(Held.body(held)));
        }
        pool.free(held, Held.size(held));
    }

    void close() {
        pool.close();
    }

    private void hold(long held) {
        if (closing || closedContexts.contains(Held.context(held))) {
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
        Peer from = peers.get(Held.source(held));
        boolean revoked = revokedContexts.contains(Held.context(held));
        if (Held.isEager(held)) {
            from.returnCredit(Held.length(held));
        } else {
            from.refuse(
                    Held.handle(held),
                    closing ? Wire.RANK_CLOSING : revoked ? Wire.CONTEXT_REVOKED : Wire.CONTEXT_CLOSED);
        }
        if (!revoked) {
            listener.onDiscarded(Held.context(held), from.id, Held.tag(held));
        }
        pool.free(held, Held.size(held));
    }

    private @Nullable Receive takeReceive(Peer from, long frame, long length) {
        int tag = Wire.tag(frame);
        ProtocolException.check(tag >= 0, "it sent a negative tag");
        Receive receive = posted.find(Wire.context(frame), from.id, tag);
        if (receive != null) {
            posted.remove(receive);
            receive.match(from.id, tag, Wire.note(frame), length);
        }
        return receive;
    }
}
