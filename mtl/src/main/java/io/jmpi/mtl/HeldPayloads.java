package io.jmpi.mtl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.LongConsumer;

/**
 * The messages to and from one peer whose buffers wait for a {@link Gate}. No rendezvous protocol sees such an
 * operation before its gate has opened, and no later message waits for it.
 *
 * <p>A receive that is matched early keeps the eager payload or the RTS until then. A send puts its envelope out at
 * once, and describes its buffer later:
 *
 * <pre>
 * sender                      receiver
 *        ------- RTS -------&gt;    with the descriptor ENVELOPE_ONLY
 *        &lt;----- MATCHED -----    once a receive has matched it, and its own gate is open
 *        ------ OFFER ------&gt;    once the sender's gate is open. From here on, as after any RTS
 * </pre>
 *
 * A blocking receive that times out meanwhile sends UNMATCH. With the UNMATCH_ACK it is cancelled, and the message goes
 * back to its place among the unexpected ones. That would break the order if a later message of the peer's had been
 * received meanwhile, so then the receive goes on.
 *
 * <p>A revoke ends such a message on both sides without its events, since a stream may wait for a rank that has failed.
 */
final class HeldPayloads {
    /** No protocol has the id 0, so none advertises this. */
    static final long ENVELOPE_ONLY = 1;

    /** In the offer of a send that has failed, this descriptor says that a revoke was the cause. */
    private static final long REVOKED = 2;

    private final Peer peer;
    private final Matcher matcher;

    HeldPayloads(Peer peer, Matcher matcher) {
        this.peer = peer;
        this.matcher = matcher;
    }

    /** Writes the RTS of a send whose gate is shut. */
    void announce(long frame, Send send, Gate gate) {
        peer.rndv.sends.add(send);
        send.stage = Send.Stage.RTS_SENT;
        send.offer = Send.Offer.UNWANTED;
        gate.whenOpen = () -> onOpen(send);
        FrameLayout.putRts(frame, send, ENVELOPE_ONLY, send.id);
    }

    /** Fills a receive from an eager payload when its gate opens. The sender may be gone by then. */
    void keepPayload(Receive receive, Gate gate, long payload) {
        receive.hasArrived = true;
        keep(gate, payload, receive.transferLength, copy -> peer.fill(receive, copy));
    }

    /** Answers the RTS that a receive has matched, as soon as the receive's gate is open. */
    void onRts(Receive receive, long descriptor, long payload, int payloadLength) {
        if (receive.gate != null) {
            keep(receive.gate, payload, payloadLength, copy -> onRts(receive, descriptor, copy, payloadLength));
        } else if (descriptor == ENVELOPE_ONLY) {
            receive.awaitsOffer = true;
            peer.rndv.reply(FrameLayout.MATCHED, receive, 0, 0, 0);
        } else {
            peer.rndv.chooseProtocol(receive, descriptor, payload, payloadLength);
        }
    }

    void onMatched(long frame) {
        Send send = peer.rndv.sends.get(FrameLayout.id(frame));
        if (send.offer != Send.Offer.UNWANTED || send.stage == Send.Stage.REFUSED) {
            throw new ProtocolException("it asked for an offer of send " + send.id + ", which owes none");
        }
        send.offer = Send.Offer.WANTED;
        send.remoteId = FrameLayout.replyId(frame);
        if (send.gate == null) {
            peer.sendQueue.offer(send);
        } else {
            var _ = tryGiveUp(send);
        }
    }

    /** Asks the sender to take back the message of a receive that awaits its offer. */
    void unmatch(Receive receive) {
        if (receive.takenAtMatch == peer.messagesTaken()) {
            peer.rndv.reply(FrameLayout.UNMATCH, receive, 0, 0, 0);
        }
    }

    /** A send that has failed may have given up its id meanwhile. */
    void onUnmatch(long frame) {
        int id = FrameLayout.id(frame);
        Send send = peer.rndv.sends.find(each -> each.id == id);
        if (send != null && send.gate != null && send.offer == Send.Offer.WANTED && send.stage == Send.Stage.RTS_SENT) {
            send.offer = Send.Offer.UNWANTED;
            peer.rndv.reply(FrameLayout.UNMATCH_ACK, send, 0, 0, 0);
        }
    }

    void onUnmatchAck(long frame) {
        Receive receive = awaitingOffer(frame);
        if (receive.takenAtMatch != peer.messagesTaken()) {
            peer.rndv.reply(FrameLayout.MATCHED, receive, 0, 0, 0);
            return;
        }
        receive.awaitsOffer = false;
        peer.rndv.receives.remove(receive);
        matcher.restore(receive, ENVELOPE_ONLY);
        receive.complete(CompletionStatus.CANCELLED);
    }

    /** Ends a matched send whose gate is shut, if it is revoked or its rank closes. Its receive then fails too. */
    boolean tryGiveUp(Send send) {
        Gate gate = send.gate;
        if (gate == null || send.offer != Send.Offer.WANTED || !send.isWithdrawn()) {
            return false;
        }
        gate.close();
        send.gate = null;
        send.withdraw();
        peer.sendQueue.offer(send);
        return true;
    }

    /** Fails a receive whose gate is shut. The sender learns of that as if its RTS had never been matched. */
    void revoke(Receive receive, String cause) {
        if (receive.id != Operation.NO_ID) {
            peer.rndv.refuse(receive.remoteId, FrameLayout.CONTEXT_REVOKED);
            peer.rndv.receives.remove(receive);
        }
        receive.fail(CompletionStatus.REVOKED, peer.id, cause);
    }

    /** Writes the offer of a send, and returns the length of that frame. */
    int putOffer(long frame, Send send) {
        int length = FrameLayout.RTS_LENGTH;
        send.offer = Send.Offer.NONE;
        if (send.hasFault()) {
            boolean revoked = send.status() == CompletionStatus.REVOKED;
            FrameLayout.putRts(
                    frame, send, revoked ? REVOKED : RendezvousProtocol.NO_DESCRIPTOR, FrameLayout.FAILED_SEND);
            peer.rndv.sends.remove(send);
            send.complete(CompletionStatus.DONE);
        } else {
            length = peer.rndv.advertise(frame, send);
        }
        FrameLayout.putPrefix(frame, FrameLayout.OFFER, send.remoteId);
        return length;
    }

    void onOffer(long frame, int payloadLength) {
        Receive receive = awaitingOffer(frame);
        receive.awaitsOffer = false;
        if (FrameLayout.rtsId(frame) == FrameLayout.FAILED_SEND) {
            peer.rndv.receives.remove(receive);
            if (FrameLayout.rtsDescriptor(frame) == REVOKED) {
                receive.fail(CompletionStatus.REVOKED, peer.id, "its communicator has been revoked");
            } else {
                receive.complete(CompletionStatus.TRANSFER_FAILED);
            }
            return;
        }
        long descriptor =
                ProtocolException.checkRange("a descriptor", FrameLayout.rtsDescriptor(frame), 0, Long.MAX_VALUE);
        peer.rndv.chooseProtocol(receive, descriptor, frame + FrameLayout.RTS_PAYLOAD_OFFSET, payloadLength);
    }

    private Receive awaitingOffer(long frame) {
        Receive receive = peer.rndv.receives.get(FrameLayout.id(frame));
        if (!receive.awaitsOffer) {
            throw new ProtocolException("it answered receive " + receive.id + ", which awaits no offer");
        }
        return receive;
    }

    private void onOpen(Send send) {
        if (send.offer == Send.Offer.WANTED) {
            peer.sendQueue.offer(send);
        } else {
            endEarly(send);
        }
    }

    private boolean mayEndEarly(Send send) {
        return peer.isConnected()
                && !send.hasEnded()
                && !send.hasFault()
                && send.stage == Send.Stage.RTS_SENT
                && send.offer == Send.Offer.UNWANTED
                && peer.sendQueue.couldBeEager(send)
                && peer.credits.covers(send.length);
    }

    /** Without its gate the send would have been eager, and so would not have waited for its receive. */
    private void endEarly(Send send) {
        if (!mayEndEarly(send)) {
            return;
        }
        if (!send.canTouchMemory()) {
            send.leaveToOwner(peer.pendingWork(), () -> endEarly(send));
            return;
        }
        StagingBuffer staging = peer.deviceCopies().takeStaging(send, Math.max(1, send.length));
        if (staging == null) {
            return;
        }
        if (send.length > 0 && send.isOnDevice()) {
            peer.deviceCopies().start(send, 0, staging.address(), send.length, () -> replaceByCopy(send, staging));
            return;
        }
        if (send.length > 0) {
            send.read(0, staging.address(), send.length);
        }
        replaceByCopy(send, staging);
    }

    /**
     * Ends a send, and leaves its RTS to a send of a copy, unless the receiver has answered meanwhile. The copy takes
     * credit while it lasts, so that a sender cannot get further ahead of its receiver than with eager messages.
     */
    private void replaceByCopy(Send send, StagingBuffer staging) {
        if (mayEndEarly(send)) {
            byte[] bytes = NativeMemory.view(staging.address(), send.length).toArray(JAVA_BYTE);
            Send copy = new Send();
            copy.begin(
                    send.peer,
                    send.context,
                    send.tag,
                    new SegmentMemory(MemorySegment.ofArray(bytes)),
                    0,
                    send.length,
                    false);
            copy.queue(send.headerData, false);
            copy.stage = Send.Stage.RTS_SENT;
            copy.offer = Send.Offer.UNWANTED;
            peer.credits.spend(copy.length);
            copy.whenDone(() -> peer.credits.undoSpending(copy.length));
            peer.rndv.sends.replace(send, copy);
            send.complete(CompletionStatus.DONE);
        }
        staging.release();
    }

    /**
     * Copies bytes of a frame, and gives {@code then} their address when the gate opens. Meanwhile they lie on the
     * heap, so that nothing has to be freed if it never does.
     */
    private static void keep(Gate gate, long bytes, long length, LongConsumer then) {
        byte[] kept = NativeMemory.view(bytes, length).toArray(JAVA_BYTE);
        gate.whenOpen = () -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment copy = arena.allocate(length, Engine.PIECE_ALIGNMENT);
                then.accept(copy.copyFrom(MemorySegment.ofArray(kept)).address());
            }
        };
    }
}
