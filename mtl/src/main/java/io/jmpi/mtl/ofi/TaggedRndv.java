package io.jmpi.mtl.ofi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.ofi.OfiChannel;
import io.jmpi.btl.ofi.TaggedTransfer;
import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.PendingWork;
import io.jmpi.mtl.ProtocolException;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.mtl.RndvDescriptor;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.ofi.mr.Registration;
import java.util.ArrayDeque;

/**
 * Moves a payload over libfabric as tagged messages, outside the stream of frames. The receiver posts a receive of the
 * exact length under a tag of its own and then grants it, so the provider never sees an unexpected or a truncated
 * message, both of which can hang it.
 *
 * <p>Buffers that can be registered, on the host or a device, are handed to the provider as they are. Any other is
 * copied through staging buffers, in a pipeline of chunks. A sender whose buffer is gone answers each grant with an
 * empty message.
 */
public final class TaggedRndv implements RendezvousProtocol {
    /** No more than the {@code FI_OFI_RXM_EAGER_LIMIT} that jmpi sets. */
    private static final long MAX_CHUNK = 1L << 30;

    private static final int MAX_CHUNKS_PER_RECEIVE = 4;
    private static final int MAX_CHUNKS_PER_PEER = 32;

    /** These hold their grants for as long as their owners are away, so they must never hold them all. */
    private static final int MAX_CONFINED_SENDERS = MAX_CHUNKS_PER_PEER / MAX_CHUNKS_PER_RECEIVE - 1;

    private final Peer peer;
    private final OfiChannel channel;
    private final PendingWork agenda;
    private final ArrayDeque<Receive> ungranted = new ArrayDeque<>(0);
    private final ArrayDeque<Inbound> spareInbound = new ArrayDeque<>(0);
    private final ArrayDeque<Outbound> spareOutbound = new ArrayDeque<>(0);
    private int openGrants;
    private int confinedSenders;

    public TaggedRndv(Peer peer, OfiChannel channel, PendingWork agenda) {
        this.peer = peer;
        this.channel = channel;
        this.agenda = agenda;
    }

    @Override
    public long expose(Send send) {
        boolean copyable = send.memory().isCopyable();
        if ((fitsFrame(send.length) && copyable) || !send.tryRegister(channel.registrar(), send.length)) {
            return send.owner() == null ? RndvDescriptor.NONE : RndvDescriptor.CONFINED;
        }
        return RndvDescriptor.REGISTERED | (copyable ? 0 : RndvDescriptor.UNCOPYABLE);
    }

    @Override
    public boolean tryAccept(Receive receive) {
        boolean confined = RndvDescriptor.has(receive.exposure, RndvDescriptor.CONFINED);
        if (!isWorthwhile(receive) || (confined && confinedSenders == MAX_CONFINED_SENDERS)) {
            return false;
        }
        confinedSenders += confined ? 1 : 0;
        receive.tryRegister(channel.registrar(), receive.transferLength);
        receive.path = pathOf(receive);
        ungranted.add(receive);
        resume();
        return true;
    }

    @Override
    public void onControl(int type, long frame) {
        ProtocolException.check(type == FrameLayout.GRANT, "it sent a frame of unknown type");
        Send send = peer.matched(frame);
        long length = FrameLayout.y(frame);
        ProtocolException.check(
                length > 0
                        && length <= send.transferLength - send.position
                        && (send.registration != null || send.hasFault() || length <= TaggedTransfer.STAGING_BYTES),
                "it asked for a chunk that was not offered");
        send.path = pathOf(send);
        Outbound chunk = spareOutbound.isEmpty() ? new Outbound(send) : spareOutbound.pop();
        chunk.assign(send, length, FrameLayout.z(frame));
        chunk.start();
    }

    /** Grants chunks as far as the limits allow. A receive that is at its own limit lets the next one go ahead. */
    @Override
    public int resume() {
        int granted = 0;
        while (openGrants < MAX_CHUNKS_PER_PEER && !ungranted.isEmpty()) {
            Receive receive = ungranted.element();
            Inbound chunk = spareInbound.isEmpty() ? new Inbound(receive) : spareInbound.pop();
            if (!chunk.tryGrant(receive)) {
                spareInbound.push(chunk);
                peer.retryLater();
                break;
            }
            granted++;
            if (receive.position == receive.transferLength || receive.openParts == MAX_CHUNKS_PER_RECEIVE) {
                ungranted.remove();
            }
        }
        return granted;
    }

    private boolean isWorthwhile(Receive receive) {
        boolean copyable =
                receive.memory().isCopyable() && !RndvDescriptor.has(receive.exposure, RndvDescriptor.UNCOPYABLE);
        return copyable ? !fitsFrame(receive.transferLength) : receive.transferLength > 0;
    }

    private boolean fitsFrame(long length) {
        return length <= channel.maxFrameLength() - FrameLayout.FRAGMENT_HEADER;
    }

    private TransferMethod pathOf(Operation operation) {
        Registration registration = operation.registration;
        if (registration == null) {
            return TransferMethod.STAGED;
        }
        return channel.registrar().usesIpc(operation.memory().location())
                ? TransferMethod.IPC
                : TransferMethod.of(registration.route());
    }

    private final class Inbound extends TaggedTransfer {
        private Receive receive;
        private long at;
        private long length;

        Inbound(Receive receive) {
            super(channel);
            this.receive = receive;
        }

        boolean tryGrant(Receive next) {
            receive = next;
            at = next.position;
            Registration registration = next.registration;
            boolean unstaged = registration != null && RndvDescriptor.has(next.exposure, RndvDescriptor.REGISTERED);
            long limit = unstaged ? Math.min(channel.maxTransferLength(), MAX_CHUNK) : STAGING_BYTES;
            length = Math.min(limit, next.transferLength - at);
            if (registration != null) {
                use(registration);
            }
            if (!tryReceive(registration != null ? next.registeredAddressAt(at) : staging(next.memory()), length)) {
                return false;
            }
            next.position += length;
            next.openParts++;
            openGrants++;
            peer.reply(FrameLayout.GRANT, next, next.transferLength, length, tag());
            return true;
        }

        @Override
        protected void onReceivedOrSent(long received) {
            if (received != length) {
                receive.fault(CompletionStatus.TRANSFER_FAILED);
            } else if (receive.registration == null) {
                receive.land(staging(receive.memory()), at, length);
            }
            releaseBuffers();
            openGrants--;
            boolean wasAtLimit = receive.openParts-- == MAX_CHUNKS_PER_RECEIVE;
            if (receive.position < receive.transferLength) {
                if (wasAtLimit) {
                    ungranted.addFirst(receive);
                }
            } else if (receive.openParts == 0) {
                confinedSenders -= RndvDescriptor.has(receive.exposure, RndvDescriptor.CONFINED) ? 1 : 0;
                peer.finish(receive);
            }
            spareInbound.push(this);
            resume();
        }
    }

    private final class Outbound extends TaggedTransfer {
        private Send send;
        private long at;
        private long length;
        private long grantedTag;

        Outbound(Send send) {
            super(channel);
            this.send = send;
        }

        void assign(Send next, long count, long tag) {
            send = next;
            at = next.position;
            length = count;
            grantedTag = tag;
            next.position += count;
            next.openParts++;
        }

        void start() {
            Registration registration = send.registration;
            if (registration != null) {
                use(registration);
                send(send.registeredAddressAt(at), length, grantedTag);
            } else if (send.canTouchMemory()) {
                long staging = staging(send.memory());
                send.read(at, staging, length);
                send(staging, send.hasFault() ? 0 : length, grantedTag);
            } else {
                agenda.leaveToOwner(send, this::start);
            }
        }

        @Override
        protected void onReceivedOrSent(long ignored) {
            releaseBuffers();
            if (--send.openParts == 0 && send.position == send.transferLength) {
                peer.finish(send);
            }
            spareOutbound.push(this);
        }
    }
}
