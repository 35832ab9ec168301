package io.jmpi.mtl;

import static io.jmpi.mtl.RendezvousProtocol.DESCRIPTOR_BITS;
import static io.jmpi.mtl.RendezvousProtocol.NO_DESCRIPTOR;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.sys.DontInline;
import java.util.List;

/**
 * The rendezvous that are under way with one peer. It carries out what all protocols have in common: the RTS, the
 * choice of a protocol, and cancelling or refusing a send that no receive has matched.
 */
public final class RndvTable {
    final RequestIdTable<Send> sends = new RequestIdTable<>();
    final RequestIdTable<Receive> receives = new RequestIdTable<>();

    private final Peer peer;
    private RendezvousProtocol[] protocols = {};
    private int longestRts = FrameLayout.RTS_LENGTH;

    RndvTable(Peer peer) {
        this.peer = peer;
    }

    /** The sender's side of the transfer that a frame names, which must be of this class. */
    public <T extends RndvTransfer<Send, ?>> T senderOf(long frame, Class<T> type) {
        return transferOf(sends.get(FrameLayout.id(frame)), type);
    }

    /** The receiver's side of the transfer that a frame names, which must be of this class. */
    public <T extends RndvTransfer<Receive, ?>> T receiverOf(long frame, Class<T> type) {
        return transferOf(receives.get(FrameLayout.id(frame)), type);
    }

    public <T extends RndvTransfer<Receive, ?>> T receiverOf(Receive receive, Class<T> type) {
        return transferOf(receive, type);
    }

    /** Returns the send that a CTS names. In every protocol's CTS, x is the number of bytes that the receiver wants. */
    public Send onCts(long frame) {
        Send send = sends.get(FrameLayout.id(frame));
        if (send.stage == Send.Stage.REFUSED || send.offer != Send.Offer.NONE) {
            throw new ProtocolException(
                    "it sent a CTS for send " + send.id + ", which it had refused or not been offered");
        }
        long least = send.stage == Send.Stage.MATCHED ? send.transferLength : 0;
        long most = send.stage == Send.Stage.MATCHED ? send.transferLength : send.length;
        send.transferLength = ProtocolException.checkRange("the length in a CTS", FrameLayout.x(frame), least, most);
        send.stage = Send.Stage.MATCHED;
        send.remoteId = FrameLayout.replyId(frame);
        return send;
    }

    /** Sends a control frame to the other side of a rendezvous. */
    public void reply(int type, Operation operation, long x, long y, long z) {
        peer.sendQueue.control(type, operation.remoteId, operation.id, x, y, z);
    }

    /** Hands a receive that a protocol has accepted, but cannot fill after all, to the last protocol. */
    public void fallBack(Receive receive) {
        protocols[protocols.length - 1].tryAccept(receive, NO_DESCRIPTOR);
    }

    /** Ends a rendezvous, with the operation's fault if it has one. */
    @DontInline
    public void finish(Operation operation) {
        if (operation instanceof Receive receive) {
            for (RendezvousProtocol protocol : protocols) {
                protocol.onReceived(receive);
            }
            receives.remove(receive);
            receive.finish(peer.pendingWork());
        } else {
            peer.counters.count(operation.method, operation.transferLength);
            sends.remove((Send) operation);
            operation.complete(CompletionStatus.DONE);
        }
    }

    void setProtocols(List<RendezvousProtocol> inOrder) {
        protocols = inOrder.toArray(new RendezvousProtocol[0]);
        for (RendezvousProtocol protocol : protocols) {
            longestRts = Math.max(longestRts, FrameLayout.rtsFrameLength(protocol.longestRtsPayload()));
        }
    }

    int longestRts() {
        return longestRts;
    }

    boolean isReadyFor(Send send) {
        for (RendezvousProtocol protocol : protocols) {
            if (!protocol.isReadyFor(send)) {
                return false;
            }
        }
        return true;
    }

    /** Starts a rendezvous by writing its RTS, and returns the length of that frame. */
    int putRts(long frame, Send send) {
        sends.add(send);
        send.stage = Send.Stage.RTS_SENT;
        return advertise(frame, send);
    }

    /** Writes the RTS of a send that has its id, and returns the length of that frame. */
    int advertise(long frame, Send send) {
        for (RendezvousProtocol protocol : protocols) {
            long descriptor = protocol.advertise(send);
            if (descriptor != NO_DESCRIPTOR) {
                FrameLayout.putRts(frame, send, (long) protocol.id << DESCRIPTOR_BITS | descriptor, send.id);
                return FrameLayout.rtsFrameLength(protocol.putRtsPayload(frame + FrameLayout.RTS_PAYLOAD_OFFSET));
            }
        }
        FrameLayout.putRts(frame, send, NO_DESCRIPTOR, send.id);
        return FrameLayout.RTS_LENGTH;
    }

    /** Starts to fill a receive that has matched an RTS. */
    void accept(Receive receive, int sendersId, long descriptor, long payload, int payloadLength) {
        Failure failure = peer.failure();
        peer.takenWithoutCredit++;
        if (sendersId == FrameLayout.FAILED_SEND) {
            receive.complete(CompletionStatus.TRANSFER_FAILED);
            return;
        }
        if (failure != null) {
            receive.fail(CompletionStatus.PEER_FAILED, peer.id, failure.cause());
            return;
        }
        receives.add(receive);
        receive.remoteId = sendersId;
        if (receive.gate == null && descriptor != HeldPayloads.ENVELOPE_ONLY) {
            chooseProtocol(receive, descriptor, payload, payloadLength);
        } else {
            receive.takenAtMatch = peer.messagesTaken();
            peer.held.onRts(receive, descriptor, payload, payloadLength);
        }
    }

    /** Gives a receive that has its id to the first protocol that takes it. */
    void chooseProtocol(Receive receive, long descriptor, long payload, int payloadLength) {
        // While the peer is being disconnected, the receive only waits here to be failed with the others.
        for (int i = 0; i < protocols.length && peer.isConnected(); i++) {
            long own = descriptor ^ (long) protocols[i].id << DESCRIPTOR_BITS;
            if (protocols[i].tryAccept(receive, own >>> DESCRIPTOR_BITS == 0 ? own : NO_DESCRIPTOR)) {
                if (payloadLength > 0 && own >>> DESCRIPTOR_BITS == 0) {
                    protocols[i].onRtsPayload(receive, payload, payloadLength);
                }
                return;
            }
        }
    }

    /** Tells the peer that no receive will match one of its RTS frames. */
    void refuse(int sendersId, int reason) {
        if (sendersId != FrameLayout.FAILED_SEND) {
            peer.sendQueue.control(FrameLayout.REFUSE, sendersId, Operation.NO_ID, reason, 0, 0);
        }
    }

    /** Withdraws a send if it is unmatched: at once if the peer does not know of it, and otherwise by asking. */
    void cancel(Send send) {
        if (peer.failure() != null || send.stage == Send.Stage.QUEUED || send.stage == Send.Stage.REFUSED) {
            if (send.id != Operation.NO_ID) {
                sends.remove(send);
            }
            send.withdraw();
        } else if (!peer.held.tryGiveUp(send) && send.stage == Send.Stage.RTS_SENT) {
            send.stage = Send.Stage.CANCELLING;
            peer.sendQueue.control(FrameLayout.CANCEL, Operation.NO_ID, send.id, send.context, send.tag, 0);
        }
    }

    void onCancelAck(long frame) {
        Send send = sends.get(FrameLayout.id(frame));
        send.expect(Send.Stage.CANCELLING);
        sends.remove(send);
        send.withdraw();
    }

    /** A small send succeeds, as it would have if there had been credit for it. */
    void onRefused(long frame) {
        Send send = sends.get(FrameLayout.id(frame));
        if (send.stage == Send.Stage.CANCELLING) {
            onCancelAck(frame);
            return;
        }
        send.expect(Send.Stage.RTS_SENT);
        if (peer.sendQueue.couldBeEager(send)) {
            sends.remove(send);
            send.complete(CompletionStatus.DONE);
            return;
        }
        long reason = FrameLayout.x(frame);
        String cause = reason == FrameLayout.RANK_CLOSING ? Failure.CLOSED_RANK : Failure.CLOSED_COMMUNICATOR;
        send.stage = Send.Stage.REFUSED;
        send.refusal = new Failure(CompletionStatus.PEER_LEFT, peer.id, cause);
        send.releaseMemory();
        // For the other reasons, the news of a revocation or a departure is about to come, and must find the send.
        if (reason == FrameLayout.CONTEXT_CLOSED) {
            sends.remove(send);
        }
    }

    /** Passes a frame to the protocol that owns its type. */
    @DontInline
    void onFrame(int type, long frame, int length) {
        for (RendezvousProtocol protocol : protocols) {
            if (type / FrameLayout.TYPES_PER_PROTOCOL == protocol.id) {
                Peer.checkLength(length, protocol.minimumLength(type));
                protocol.onFrame(type, frame, length);
                return;
            }
        }
        throw ProtocolException.unknownType(type);
    }

    @DontInline
    int resume() {
        int work = 0;
        for (RendezvousProtocol protocol : protocols) {
            work += protocol.resume();
        }
        return work;
    }

    boolean tryDisconnect() {
        boolean all = true;
        for (RendezvousProtocol protocol : protocols) {
            all &= protocol.tryDisconnect();
        }
        return all;
    }

    private static <T> T transferOf(Operation operation, Class<T> type) {
        if (!type.isInstance(operation.transfer)) {
            throw new ProtocolException("it sent a frame for a " + type.getName() + " to " + operation.transfer);
        }
        return type.cast(operation.transfer);
    }
}
