package io.jmpi.mtl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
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
 */
final class HeldPayloads {
    /** No protocol has the id 0, so none advertises this. */
    static final long ENVELOPE_ONLY = 1;

    private final Peer peer;

    HeldPayloads(Peer peer) {
        this.peer = peer;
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
        }
    }

    /** Writes the offer of a send, and returns the length of that frame. */
    int putOffer(long frame, Send send) {
        int length = FrameLayout.RTS_LENGTH;
        send.offer = Send.Offer.NONE;
        if (send.hasFault()) {
            FrameLayout.putRts(frame, send, RendezvousProtocol.NO_DESCRIPTOR, FrameLayout.FAILED_SEND);
            peer.rndv.sends.remove(send);
            send.complete(CompletionStatus.DONE);
        } else {
            length = peer.rndv.advertise(frame, send);
        }
        FrameLayout.putPrefix(frame, FrameLayout.OFFER, send.remoteId);
        return length;
    }

    void onOffer(long frame, int payloadLength) {
        Receive receive = peer.rndv.receives.get(FrameLayout.id(frame));
        if (!receive.awaitsOffer) {
            throw new ProtocolException("it sent an offer for receive " + receive.id + ", which awaits none");
        }
        receive.awaitsOffer = false;
        if (FrameLayout.rtsId(frame) == FrameLayout.FAILED_SEND) {
            peer.rndv.receives.remove(receive);
            receive.complete(CompletionStatus.TRANSFER_FAILED);
            return;
        }
        long descriptor =
                ProtocolException.checkRange("a descriptor", FrameLayout.rtsDescriptor(frame), 0, Long.MAX_VALUE);
        peer.rndv.chooseProtocol(receive, descriptor, frame + FrameLayout.RTS_PAYLOAD_OFFSET, payloadLength);
    }

    private void onOpen(Send send) {
        if (send.offer == Send.Offer.WANTED) {
            peer.sendQueue.offer(send);
        } else if (mayEndEarly(send) && send.canTouchMemory()) {
            endEarly(send);
        }
    }

    private boolean mayEndEarly(Send send) {
        return peer.isConnected()
                && !send.hasEnded()
                && !send.hasFault()
                && send.stage == Send.Stage.RTS_SENT
                && send.offer == Send.Offer.UNWANTED
                && peer.sendQueue.couldBeEager(send);
    }

    /** Without its gate the send would have been eager, and so would not have waited for its receive. */
    private void endEarly(Send send) {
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

    /** Ends a send, and leaves its RTS to a send of a copy, unless the receiver has answered meanwhile. */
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
            peer.rndv.sends.replace(send, copy);
            send.complete(CompletionStatus.DONE);
        }
        staging.release();
    }

    /** Copies bytes of a frame, and gives the copy's address to {@code then} when the gate opens. */
    private static void keep(Gate gate, long bytes, long length, LongConsumer then) {
        MemorySegment copy = Arena.ofAuto().allocate(length, Engine.PIECE_ALIGNMENT);
        NativeMemory.copy(bytes, copy, 0, length);
        gate.whenOpen = () -> {
            try {
                then.accept(copy.address());
            } finally {
                Reference.reachabilityFence(copy);
            }
        };
    }
}
