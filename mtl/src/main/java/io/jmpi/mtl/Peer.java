package io.jmpi.mtl;

import io.jmpi.btl.Btl;
import io.jmpi.btl.Channel;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import io.jmpi.mtl.progress.PendingWork;
import io.jmpi.mtl.progress.UnlockedWork;
import io.jmpi.sys.DontInline;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The connection to one other rank: it acts on that rank's frames, and decides what becomes of the operations with it
 * when it goes away.
 *
 * <p>A peer is first connected, then being disconnected, and then gone. In between, it may still be inside a copy to
 * this rank's memory. So operations with it neither advance nor end, and its {@link #failure} is not yet reported.
 */
public final class Peer extends PendingWork.Task implements FrameHandler {
    final int id;
    final boolean isSelf;
    final Credits credits;
    final SendQueue sendQueue;
    final RndvTable rndv = new RndvTable(this);
    final HeldPayloads held;
    final PeerCounters counters = new PeerCounters();

    /** How many of its RTS frames have been matched, and how many of its messages probes have claimed. */
    long takenWithoutCredit;

    private final Shared shared;
    private final String transport;
    private final Channel channel;
    private boolean connected = true;
    private @Nullable Failure departure;
    private boolean gone;
    private boolean broken;
    private boolean flushing;
    private boolean droppedSends;

    /** The parts of the engine that all peers use. */
    record Shared(
            EngineConfig config,
            Matcher matcher,
            PendingWork pendingWork,
            UnlockedWork unlockedWork,
            DeviceCopies deviceCopies,
            PendingGates gates,
            SuspectedPeers suspects,
            ActiveMessageHandler activeMessages) {}

    Peer(int id, Shared shared, Btl btl, byte[] address, long credit) {
        this.id = id;
        this.shared = shared;
        this.held = new HeldPayloads(this, shared.matcher);
        this.transport = btl.name();
        this.channel = btl.connect(address, this);
        this.isSelf = channel.isLoopback();
        this.credits = new Credits(shared.config.creditPerPeer(), credit);
        this.sendQueue = new SendQueue(this, channel, credits, shared.config.eagerLimit());
        List<RendezvousProtocol> protocols = new ArrayList<>();
        for (RendezvousProtocol.Factory factory : shared.config.protocols()) {
            RendezvousProtocol protocol = factory.create(this, channel);
            if (protocol != null) {
                protocols.add(protocol);
            }
        }
        rndv.setProtocols(protocols);
    }

    public int id() {
        return id;
    }

    public boolean isConnected() {
        return connected;
    }

    public PendingWork pendingWork() {
        return shared.pendingWork;
    }

    public DeviceCopies deviceCopies() {
        return shared.deviceCopies;
    }

    /** As {@link Engine#runUnlocked}. */
    public void runUnlocked(Runnable work, Runnable then) {
        shared.unlockedWork.add(work, then);
    }

    /** Has the send queue and every protocol resumed at the next poll. */
    public void retryLater() {
        shared.pendingWork.retry(this);
    }

    /** Sends a frame that is laid out like an active message. */
    public void sendBytes(int type, long context, byte[] bytes) {
        sendQueue.bytes(type, context, bytes);
    }

    @Override
    @DontInline
    public void onFrame(long frame, int length) {
        if (broken) {
            return;
        }
        try {
            int type = length < Integer.BYTES ? 0 : FrameLayout.type(frame);
            if (type == FrameLayout.EAGER
                    && length >= FrameLayout.EAGER_HEADER
                    && length <= FrameLayout.MAX_EAGER_FRAME) {
                shared.matcher.onEager(this, frame, length - FrameLayout.EAGER_HEADER);
            } else {
                dispatch(type, frame, length);
            }
        } catch (ProtocolException e) {
            onBroken("it broke the protocol: " + e.getMessage());
        }
    }

    /** Takes the commonest frame without FFM's handles: an eager message that a posted receive can take as it is. */
    @Override
    public void onFrame(FrameCursor frame, int length) {
        if (broken
                || length < FrameLayout.EAGER_HEADER
                || length > FrameLayout.MAX_EAGER_FRAME
                || !shared.matcher.tryDeliver(this, frame, length - FrameLayout.EAGER_HEADER)) {
            onFrame(frame.nextFrame(), length);
        }
    }

    @Override
    public void onBroken(String why) {
        if (!broken && connected) {
            broken = true;
            shared.suspects.add(id, "its " + transport + " channel broke: " + why);
        }
    }

    @Override
    public String toString() {
        return "rank " + id;
    }

    @Override
    protected int resume() {
        return connected ? sendQueue.flush() + rndv.resume() : 0;
    }

    /** Why the peer is gone, or null while it is not. */
    @Nullable
    Failure failure() {
        return gone ? departure : null;
    }

    /** A way to look at the peer's next frame, if there is one and its frames can be trusted. */
    @Nullable
    FrameCursor cursor() {
        return broken || !connected ? null : channel.cursor();
    }

    void send(Send send) {
        Failure failure = failure();
        if (failure == null) {
            sendQueue.send(send);
        } else {
            abandon(send, failure, false);
        }
    }

    /** Cancels the unmatched sends in one of the peer's contexts, which then fail. */
    void revoke(long context, String why) {
        for (List<Send> some : List.of(sendQueue.queued(), rndv.sends.snapshot())) {
            for (Send send : some) {
                if (send.context == context && !send.isDone() && send.stage != Send.Stage.MATCHED) {
                    send.cancelAs(CompletionStatus.REVOKED, why);
                    rndv.cancel(send);
                }
            }
        }
    }

    /** Fills a matched receive from an eager payload. */
    void deliver(Receive receive, long payload) {
        returnCredit(receive.messageLength());
        if (receive.gate == null) {
            fill(receive, payload);
        } else {
            held.keepPayload(receive, receive.gate, payload);
        }
    }

    /** Ends a receive that may touch its buffer, with a whole payload. */
    void fill(Receive receive, long payload) {
        if (receive.isOnDevice()) {
            shared.deviceCopies.stageAndWrite(receive, payload);
        } else {
            receive.land(payload, 0, receive.transferLength);
        }
        receive.finish(shared.pendingWork);
    }

    void wake() {
        if (connected) {
            channel.wakePeer();
        }
    }

    /** Notes that this rank no longer stores one of the peer's eager messages. */
    void returnCredit(long payloadLength) {
        sendCredit(credits.consumed(payloadLength));
    }

    /** Grows whenever a receive or a probe takes one of the peer's messages. */
    long messagesTaken() {
        return credits.consumedInAll() + takenWithoutCredit;
    }

    /** Whether nothing is on its way to or from the peer, as far as this side knows. */
    boolean isQuiet() {
        return gone || (!flushing && !sendQueue.isBacklogged() && rndv.sends.allDone() && rndv.receives.allDone());
    }

    /** Whether a payload is moving to or from the peer, frames wait for room in the channel, or it is about to go. */
    boolean isTransferring() {
        return !gone
                && (!connected
                        || sendQueue.isBacklogged()
                        || !rndv.receives.allDone()
                        || rndv.sends.find(send -> send.stage == Send.Stage.MATCHED && !send.isDone()) != null);
    }

    /** A send that the peer has yet to receive and may still come for, or null. */
    @Nullable
    Send pendingSend() {
        Send announced = gone ? null : rndv.sends.find(send -> !send.isDone() && send.stage != Send.Stage.REFUSED);
        return announced != null ? announced : sendQueue.firstQueued();
    }

    /** Whether the peer has left without having seen all that it was sent. */
    boolean hasMissedMessages() {
        Failure failure = failure();
        return failure != null
                && failure.status() == CompletionStatus.PEER_LEFT
                && (droppedSends || credits.isOutstanding());
    }

    /**
     * Keeps the peer from being {@linkplain #isQuiet quiet} until every frame sent so far has arrived. The peer first
     * gets all of its credit back, so that it can tell whether this rank has seen all of its messages.
     */
    void flush() {
        sendCredit(credits.takeOwed());
        if (connected && channel.hasSent()) {
            flushing = true;
            notify(FrameLayout.FLUSH, 0);
        }
    }

    /** Cuts the peer off and ends its operations. Returns why it is gone, or null if this has to be tried again. */
    @Nullable
    Failure tryDisconnect(Failure why) {
        connected = false;
        Failure first = departure == null ? why : departure;
        departure = first;
        boolean channelIsCut = channel.tryDisconnect();
        if (!rndv.tryDisconnect() || !channelIsCut) {
            return null;
        }
        gone = true;
        for (Send send : rndv.sends.snapshot()) {
            boolean fullySent = send.isFullySent();
            rndv.sends.remove(send);
            abandon(send, first, fullySent);
        }
        sendQueue.clear().forEach(send -> abandon(send, first, false));
        rndv.receives.clear().forEach(receive -> receive.fail(CompletionStatus.PEER_FAILED, id, first.cause()));
        return first;
    }

    /** Stops all traffic with the peer, because the engine stops. Allocates nothing. */
    void freeze() {
        connected = false;
    }

    /** Forgets the operations that are under way, and returns them. */
    List<Operation> takeOperations() {
        gone = true;
        List<Operation> operations = new ArrayList<>(sendQueue.clear());
        operations.addAll(rndv.sends.clear());
        operations.addAll(rndv.receives.clear());
        return operations;
    }

    static void checkLength(int length, int least) {
        ProtocolException.checkRange("the length of a frame", length, least, Integer.MAX_VALUE);
    }

    /**
     * Decides a send to a peer that is gone. If the peer left in good order, the result must not depend on whether the
     * news came just before the send or just after. So a small message is dropped, and a large one waits to be
     * cancelled.
     */
    private void abandon(Send send, Failure why, boolean fullySent) {
        if (why.status() == CompletionStatus.PEER_FAILED || (send.stage == Send.Stage.MATCHED && !fullySent)) {
            send.fail(CompletionStatus.PEER_FAILED, id, why.cause());
        } else if (send.stage == Send.Stage.CANCELLING) {
            send.withdraw();
        } else if (fullySent || sendQueue.couldBeEager(send)) {
            droppedSends |= !fullySent;
            send.complete(CompletionStatus.DONE);
        } else {
            rndv.sends.add(send);
        }
    }

    private void sendCredit(long bytes) {
        if (bytes > 0) {
            notify(FrameLayout.CREDIT, bytes);
        }
    }

    private void notify(int type, long x) {
        sendQueue.control(type, Operation.NO_ID, Operation.NO_ID, x, 0, 0);
    }

    @DontInline
    private void dispatch(int type, long frame, int length) {
        switch (type) {
            case FrameLayout.EAGER ->
                ProtocolException.checkRange(
                        "the length of an eager frame", length, FrameLayout.EAGER_HEADER, FrameLayout.MAX_EAGER_FRAME);
            case FrameLayout.RTS -> {
                checkLength(length, FrameLayout.RTS_LENGTH);
                shared.matcher.onRts(this, frame, Math.max(0, length - FrameLayout.RTS_PAYLOAD_OFFSET));
            }
            case FrameLayout.OFFER -> {
                checkLength(length, FrameLayout.RTS_LENGTH);
                held.onOffer(frame, Math.max(0, length - FrameLayout.RTS_PAYLOAD_OFFSET));
            }
            case FrameLayout.ACTIVE_MESSAGE -> {
                checkLength(length, FrameLayout.BYTES_HEADER);
                shared.activeMessages.onActiveMessage(id, FrameLayout.context(frame), FrameLayout.bytes(frame, length));
            }
            default -> {
                if (type >= FrameLayout.TYPES_PER_PROTOCOL) {
                    rndv.onFrame(type, frame, length);
                } else {
                    checkLength(length, FrameLayout.CONTROL_LENGTH);
                    onControl(type, frame);
                }
            }
        }
    }

    private void onControl(int type, long frame) {
        switch (type) {
            case FrameLayout.CREDIT -> credits.refund(FrameLayout.x(frame));
            case FrameLayout.CANCEL -> {
                int sendersId = FrameLayout.replyId(frame);
                if (shared.matcher.dropRts(this, FrameLayout.x(frame), (int) FrameLayout.y(frame), sendersId)) {
                    sendQueue.control(FrameLayout.CANCEL_ACK, sendersId, Operation.NO_ID, 0, 0, 0);
                }
            }
            case FrameLayout.CANCEL_ACK -> rndv.onCancelAck(frame);
            case FrameLayout.REFUSE -> rndv.onRefused(frame);
            case FrameLayout.MATCHED -> held.onMatched(frame);
            case FrameLayout.UNMATCH -> held.onUnmatch(frame);
            case FrameLayout.UNMATCH_ACK -> held.onUnmatchAck(frame);
            case FrameLayout.FLUSH -> notify(FrameLayout.FLUSH_ACK, 0);
            case FrameLayout.FLUSH_ACK -> flushing = false;
            default -> throw ProtocolException.unknownType(type);
        }
    }
}
