package io.jmpi.mtl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.btl.Btl;
import io.jmpi.btl.Channel;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.ofi.OfiChannel;
import io.jmpi.btl.sm.SmChannel;
import io.jmpi.mtl.ofi.DeviceIpcRndv;
import io.jmpi.mtl.ofi.IpcEndpoint;
import io.jmpi.mtl.ofi.TaggedRndv;
import io.jmpi.mtl.rndv.BounceBuffers;
import io.jmpi.mtl.rndv.PipelineRndv;
import io.jmpi.mtl.rndv.SingleCopyRndv;
import io.jmpi.sys.NativeMemory;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The protocol with one other rank: acts on its frames, and tracks each rendezvous with it. */
public final class Peer implements FrameHandler {
    enum State {
        PRESENT,
        /** It closed in good order, after everything that it sent had arrived. */
        LEFT,
        FAILED
    }

    final int id;
    final boolean isSelf;
    final Credits credits;
    public final SendQueue outlet;
    final PeerCounters traffic = new PeerCounters();
    boolean onAgenda;

    private final Shared shared;
    private final String transport;
    private final Channel channel;

    private final PipelineRndv stream;
    private final @Nullable SingleCopyRndv direct;
    private final @Nullable RendezvousProtocol route;
    private final RequestIdTable<Send> sends = new RequestIdTable<>();
    private final RequestIdTable<Receive> receives = new RequestIdTable<>();
    private State state = State.PRESENT;
    private String cause = "";
    private boolean broken;
    private boolean fencing;
    private boolean droppedSends;

    /** The parts of the engine that all peers use. */
    record Shared(
            EngineConfig config,
            Matcher matcher,
            PendingWork agenda,
            BounceBuffers bounces,
            IpcEndpoint ipc,
            SuspectedPeers suspects,
            ActiveMessageHandler signals) {}

    Peer(int id, Shared shared, Btl btl, byte[] card, long credit) {
        this.id = id;
        this.shared = shared;
        this.transport = btl.name();
        this.channel = btl.connect(card, this);
        this.isSelf = channel.isLoopback();
        this.credits = new Credits(shared.config.creditPerPeer(), credit);
        this.outlet = new SendQueue(this, channel, credits, shared.config.eagerLimit());
        this.stream = new PipelineRndv(this, channel, shared.agenda, shared.bounces);
        this.direct = channel instanceof SmChannel sm ? new SingleCopyRndv(this, sm, shared.config.heap()) : null;
        if (channel instanceof OfiChannel ofi) {
            this.route = new TaggedRndv(this, ofi, shared.agenda);
        } else {
            this.route = direct != null && shared.ipc.isAllowed()
                    ? new DeviceIpcRndv(this, direct, stream, shared.ipc)
                    : direct;
        }
    }

    State state() {
        return state;
    }

    /** Why the peer is no longer present. */
    String cause() {
        return cause;
    }

    /** The ring that the peer's frames come through, if there is one that can be trusted. */
    @Nullable
    FrameCursor ring() {
        return broken ? null : channel.cursor();
    }

    @Override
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

    @Override
    public void onBroken(String why) {
        if (!broken && state == State.PRESENT) {
            broken = true;
            shared.suspects.add(id, "its " + transport + " channel broke: " + why);
        }
    }

    @Override
    public String toString() {
        return "rank " + id;
    }

    void send(Send send) {
        if (state == State.PRESENT) {
            outlet.send(send);
        } else {
            abandon(send);
        }
    }

    /** Starts a rendezvous, and returns the exposure for its offer. */
    long offer(Send send) {
        sends.add(send);
        send.stage = Send.Stage.OFFERED;
        return route == null ? RndvDescriptor.NONE : route.expose(send);
    }

    /** Withdraws a send if it is unmatched: at once if the peer does not know of it, and otherwise by asking. */
    void recall(Send send) {
        if (state != State.PRESENT || send.stage == Send.Stage.REFUSED) {
            if (send.handle != Operation.NO_HANDLE) {
                sends.remove(send);
            }
            send.withdrawn();
        } else if (send.stage == Send.Stage.QUEUED) {
            send.withdrawn();
        } else if (send.stage == Send.Stage.OFFERED) {
            send.stage = Send.Stage.RECALLED;
            outlet.control(FrameLayout.RECALL, Operation.NO_HANDLE, send.handle, send.context, send.tag, 0);
        }
    }

    /** Recalls the unmatched sends in one of the peer's contexts, which then fail. */
    void revoke(long context, String why) {
        for (List<Send> some : List.of(outlet.queued(), offers())) {
            for (Send send : some) {
                if (send.context == context && !send.isDone() && send.stage != Send.Stage.MATCHED) {
                    send.revocation = why;
                    recall(send);
                }
            }
        }
    }

    /** Fills a matched receive from an eager payload. */
    void deliver(Receive receive, long payload) {
        returnCredit(receive.messageLength());
        receive.land(payload, 0, receive.transferLength);
        receive.finish(shared.agenda);
    }

    /** Notes that one of the peer's eager messages is no longer held. */
    void returnCredit(long payloadLength) {
        long due = credits.consumed(payloadLength);
        if (due > 0) {
            notify(FrameLayout.CREDIT, due);
        }
    }

    /** Tells the peer that no receive will match one of its offers. */
    void refuse(int sendersHandle, int reason) {
        if (state == State.PRESENT && sendersHandle != FrameLayout.FAILED_SEND) {
            outlet.control(FrameLayout.REFUSED, sendersHandle, Operation.NO_HANDLE, reason, 0, 0);
        }
    }

    /** Starts to fill a matched receive from an offer. */
    void accept(Receive receive, int sendersHandle, long exposure) {
        if (sendersHandle == FrameLayout.FAILED_SEND) {
            receive.fault(CompletionStatus.TRANSFER_FAILED);
            receive.finish(shared.agenda);
            return;
        }
        if (state != State.PRESENT) {
            receive.fail(CompletionStatus.PEER_FAILED, id, cause);
            return;
        }
        receives.add(receive);
        receive.remoteHandle = sendersHandle;
        receive.exposure = exposure;
        receive.timed = false;
        if (route == null || !route.tryAccept(receive)) {
            stream.accept(receive);
        }
    }

    public Send sendOf(long frame) {
        return sends.get(FrameLayout.handle(frame));
    }

    public Receive receiveOf(long frame) {
        return receives.get(FrameLayout.handle(frame));
    }

    /** Returns the send that a frame accepts, having noted how much of it is wanted. */
    public Send matched(long frame) {
        Send send = sendOf(frame);
        long wanted = FrameLayout.x(frame);
        ProtocolException.check(wanted >= 0 && wanted <= send.length, "it asked for more than was offered");
        send.stage = Send.Stage.MATCHED;
        send.remoteHandle = FrameLayout.reply(frame);
        send.transferLength = wanted;
        return send;
    }

    /** Sends a control frame to the other side of a rendezvous. */
    public void reply(int type, Operation operation, long x, long y, long z) {
        outlet.control(type, operation.remoteHandle, operation.handle, x, y, z);
    }

    public void finish(Send send) {
        traffic.count(send.path, send.transferLength);
        sends.remove(send);
        send.complete(CompletionStatus.DONE);
    }

    public void finish(Receive receive) {
        if (receive.timed && direct != null) {
            direct.onTimedEnd(receive);
        }
        receives.remove(receive);
        receive.finish(shared.agenda);
    }

    public void retryLater() {
        shared.agenda.retry(this);
    }

    int resume() {
        return state != State.PRESENT ? 0 : outlet.flush() + stream.resume() + (route == null ? 0 : route.resume());
    }

    /** The sends that have been offered and have not ended. */
    List<Send> offers() {
        return sends.snapshot();
    }

    /** Whether nothing is on its way to or from the peer, as far as this side knows. */
    boolean isQuiet() {
        return state != State.PRESENT || (!fencing && !outlet.isBacklogged() && sends.allDone() && receives.allDone());
    }

    /** Whether a payload is moving to or from the peer, or frames wait for room in the channel. */
    boolean isTransferring() {
        return state == State.PRESENT
                && (outlet.isBacklogged()
                        || !receives.allDone()
                        || offers().stream().anyMatch(send -> send.stage == Send.Stage.MATCHED && !send.isDone()));
    }

    /** A send that the peer has yet to receive and may still come for, or null. */
    @Nullable
    Send pendingSend() {
        if (state != State.PRESENT) {
            return null;
        }
        Send offered = sends.find(send -> !send.isDone() && send.stage != Send.Stage.REFUSED);
        return offered != null ? offered : outlet.firstQueued();
    }

    /** Whether the peer has left without having seen all that it was sent. */
    boolean hasMissedMessages() {
        return state == State.LEFT && (droppedSends || credits.isOutstanding());
    }

    /**
     * Keeps the peer from being {@linkplain #isQuiet quiet} until every frame sent so far has arrived. The peer first
     * gets all of its credit back, so that it can tell whether this rank has seen all of its messages.
     */
    void fence() {
        long due = credits.settle();
        if (due > 0) {
            notify(FrameLayout.CREDIT, due);
        }
        if (channel.hasSent()) {
            fencing = true;
            notify(FrameLayout.FENCE, 0);
        }
    }

    /** Cuts the peer off and ends what was under way with it. */
    void depart(State how, String why) {
        state = how;
        cause = why;
        while (!channel.tryDisconnect()) {
            Thread.onSpinWait();
        }
        if (route instanceof DeviceIpcRndv ipc) {
            ipc.disconnect();
        }
        for (Operation operation : takeOperations()) {
            if (operation instanceof Send send) {
                abandon(send);
            } else {
                operation.fail(CompletionStatus.PEER_FAILED, id, why);
            }
        }
    }

    /** Ends all dealings with the peer, because the engine stops. Allocates nothing. */
    void stop() {
        state = State.FAILED;
    }

    /** Forgets the operations that are under way, and returns them. */
    List<Operation> takeOperations() {
        List<Operation> operations = new ArrayList<>(outlet.clear());
        operations.addAll(sends.clear());
        operations.addAll(receives.clear());
        return operations;
    }

    /**
     * Decides a send to a peer that is gone. If it left in good order, the result must not depend on whether the news
     * came just before the send or just after: a small message is dropped, and a large one waits to be cancelled.
     */
    private void abandon(Send send) {
        boolean matched = send.stage == Send.Stage.MATCHED;
        if (state == State.FAILED || (matched && send.position < send.transferLength)) {
            send.fail(CompletionStatus.PEER_FAILED, id, cause);
        } else if (send.stage == Send.Stage.RECALLED) {
            send.withdrawn();
        } else if (matched || (!send.synchronous && outlet.isEagerSize(send.length))) {
            droppedSends |= !matched;
            send.complete(CompletionStatus.DONE);
        } else {
            sends.add(send);
        }
    }

    private void notify(int type, long x) {
        if (state == State.PRESENT) {
            outlet.control(type, Operation.NO_HANDLE, Operation.NO_HANDLE, x, 0, 0);
        }
    }

    private void dispatch(int type, long frame, int length) {
        ProtocolException.check(
                type != FrameLayout.EAGER && length >= FrameLayout.minimumLength(type), "a frame has a wrong length");
        switch (type) {
            case FrameLayout.OFFER -> shared.matcher.onOffer(this, frame);
            case FrameLayout.FRAGMENT -> stream.onFragment(frame, length - FrameLayout.FRAGMENT_HEADER);
            case FrameLayout.STREAM -> stream.onAccepted(frame);
            case FrameLayout.STREAM_ENDED -> stream.onEnded(frame);
            case FrameLayout.CREDIT -> credits.refund(FrameLayout.x(frame));
            case FrameLayout.RECALL ->
                onRecall(FrameLayout.reply(frame), FrameLayout.x(frame), (int) FrameLayout.y(frame));
            case FrameLayout.RECALLED -> onRecalled(sendOf(frame));
            case FrameLayout.REFUSED -> onRefused(sendOf(frame), FrameLayout.x(frame));
            case FrameLayout.FENCE -> notify(FrameLayout.FENCED, 0);
            case FrameLayout.FENCED -> fencing = false;
            case FrameLayout.SIGNAL ->
                shared.signals.onActiveMessage(id, FrameLayout.context(frame), bytesOf(frame, length));
            case FrameLayout.IPC_ADDRESS -> onIpcAddress(bytesOf(frame, length));
            default -> {
                if (route == null) {
                    throw new ProtocolException("it sent a frame of unknown type " + type);
                }
                route.onControl(type, frame);
            }
        }
    }

    private void onRecall(int sendersHandle, long context, int tag) {
        if (shared.matcher.forgetOffer(this, context, tag, sendersHandle)) {
            outlet.control(FrameLayout.RECALLED, sendersHandle, Operation.NO_HANDLE, 0, 0, 0);
        }
    }

    private void onRecalled(Send send) {
        ProtocolException.check(send.stage == Send.Stage.RECALLED, "it confirmed a recall that nobody asked for");
        sends.remove(send);
        send.withdrawn();
    }

    /** A small send succeeds, as it would have if there had been credit for it. */
    private void onRefused(Send send, long reason) {
        ProtocolException.check(
                send.stage == Send.Stage.OFFERED || send.stage == Send.Stage.RECALLED,
                "it refused an offer that it had answered");
        if (send.stage == Send.Stage.RECALLED) {
            onRecalled(send);
        } else if (!send.synchronous && outlet.isEagerSize(send.length)) {
            sends.remove(send);
            send.complete(CompletionStatus.DONE);
        } else {
            send.stage = Send.Stage.REFUSED;
            send.refusal = new Failure(
                    CompletionStatus.PEER_LEFT,
                    id,
                    reason == FrameLayout.RANK_CLOSING ? Failure.CLOSED_RANK : Failure.CLOSED_COMMUNICATOR);
            send.releaseMemory();
            // The news of a revocation or a departure is about to come, and must find the send. Otherwise none will.
            if (reason == FrameLayout.CONTEXT_CLOSED) {
                sends.remove(send);
            }
        }
    }

    private void onIpcAddress(byte[] address) {
        if (!(route instanceof DeviceIpcRndv ipc)) {
            throw new ProtocolException("it sent an address that nobody needs");
        }
        ipc.onAddress(address);
    }

    private static byte[] bytesOf(long signal, int length) {
        return NativeMemory.view(signal + FrameLayout.SIGNAL_HEADER, length - FrameLayout.SIGNAL_HEADER)
                .toArray(JAVA_BYTE);
    }
}
