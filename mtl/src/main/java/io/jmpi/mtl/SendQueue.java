package io.jmpi.mtl;

import io.jmpi.btl.Channel;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.sys.DontInline;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes envelopes and control frames to one peer, and queues those that cannot be written yet. */
final class SendQueue {
    private final Peer peer;
    private final Channel channel;
    private final Credits credits;
    private final int eagerLimit;
    /** These go before the envelopes, since the peer may be waiting for them. */
    private final ArrayDeque<QueuedFrame> frames = new ArrayDeque<>(0);

    private final ArrayDeque<Send> envelopes = new ArrayDeque<>(0);

    /** The sends that are due to describe their buffers. See {@link HeldPayloads}. */
    private final ArrayDeque<Send> offers = new ArrayDeque<>(0);

    private boolean backlogged;

    /** A control frame, or if it has bytes, a frame that is laid out like an active message in context x. */
    private record QueuedFrame(
            int type,
            int id,
            int replyId,
            long x,
            long y,
            long z,
            @Nullable MemorySegment bytes) {
        int length() {
            return bytes == null ? FrameLayout.CONTROL_LENGTH : FrameLayout.BYTES_HEADER + (int) bytes.byteSize();
        }

        void writeTo(long frame) {
            if (bytes == null) {
                FrameLayout.putControl(frame, type, id, replyId, x, y, z);
            } else {
                FrameLayout.putBytesHeader(frame, type, x);
                NativeMemory.copy(bytes, 0, frame + FrameLayout.BYTES_HEADER, bytes.byteSize());
            }
        }
    }

    SendQueue(Peer peer, Channel channel, Credits credits, int eagerLimit) {
        this.peer = peer;
        this.channel = channel;
        this.credits = credits;
        this.eagerLimit = Math.min(
                eagerLimit == EngineConfig.CHANNELS_EAGER_LIMIT ? channel.eagerLimit() : eagerLimit,
                channel.maxFrameLength() - FrameLayout.EAGER_HEADER);
    }

    /** Whether a message of this length would be eager but for a lack of credit. */
    boolean lacksOnlyCredit(long length) {
        return !credits.covers(length) && length <= eagerLimit;
    }

    boolean couldBeEager(Send send) {
        return !send.synchronous && send.length <= eagerLimit;
    }

    boolean isBacklogged() {
        return backlogged;
    }

    /**
     * Sends a whole message at once if nothing stands in its way. This is the path of most small messages.
     *
     * @throws IllegalStateException if the memory is gone, in which case nothing was sent
     */
    boolean trySendEagerly(long context, int tag, long headerData, Memory memory, long offset, long length) {
        if (backlogged
                || length > eagerLimit
                || !credits.covers(length)
                || !peer.isConnected()
                || memory.isOnDevice()
                || !channel.trySend(FrameLayout.eagerPrefix(tag), context, headerData, memory, offset, (int) length)) {
            return false;
        }
        credits.spend(length);
        peer.counters.countEager(length);
        return true;
    }

    void send(Send send) {
        envelopes.add(send);
        flush();
    }

    /** Sends the offer of a send whose gate is open, unless the peer is no longer connected. */
    void offer(Send send) {
        if (peer.isConnected()) {
            offers.add(send);
            flush();
        }
    }

    /** Sends a control frame, unless the peer is no longer connected. */
    @DontInline
    void control(int type, int id, int replyId, long x, long y, long z) {
        if (!peer.isConnected()) {
            return;
        }
        long frame = frames.isEmpty() ? channel.claim(FrameLayout.CONTROL_LENGTH) : Channel.NO_ROOM;
        if (frame == Channel.NO_ROOM) {
            frames.add(new QueuedFrame(type, id, replyId, x, y, z, null));
            updateBacklog();
        } else {
            FrameLayout.putControl(frame, type, id, replyId, x, y, z);
            channel.commit(FrameLayout.CONTROL_LENGTH);
        }
    }

    /** Sends a frame that is laid out like an active message, unless the peer is no longer connected. */
    void bytes(int type, long context, byte[] bytes) {
        if (peer.isConnected()) {
            frames.add(new QueuedFrame(type, 0, 0, context, 0, 0, MemorySegment.ofArray(bytes)));
            flush();
        }
    }

    /** Writes as much of the backlog as it can, and returns how many frames that was. */
    @DontInline
    int flush() {
        int written = 0;
        while (peer.isConnected() && !frames.isEmpty() && tryWrite(frames.element())) {
            frames.remove();
            written++;
        }
        while (!offers.isEmpty() && peer.isConnected() && frames.isEmpty() && tryWriteOffer(offers.element())) {
            offers.remove();
            written++;
        }
        while (peer.isConnected() && frames.isEmpty() && !envelopes.isEmpty() && tryWrite(envelopes.element())) {
            envelopes.remove();
            written++;
        }
        updateBacklog();
        return written;
    }

    /** The sends whose envelopes have yet to be written. */
    List<Send> queued() {
        return envelopes.stream().filter(send -> !send.hasEnded()).toList();
    }

    @Nullable
    Send firstQueued() {
        return envelopes.stream().filter(send -> !send.hasEnded()).findFirst().orElse(null);
    }

    /** Empties the backlog, and returns the sends that were in it. */
    List<Send> clear() {
        List<Send> unsent = queued();
        envelopes.clear();
        offers.clear();
        frames.clear();
        backlogged = false;
        return unsent;
    }

    private void updateBacklog() {
        backlogged = !frames.isEmpty() || !envelopes.isEmpty() || !offers.isEmpty();
        if (backlogged) {
            peer.retryLater();
        }
    }

    private boolean tryWrite(QueuedFrame queued) {
        long frame = channel.claim(queued.length());
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        queued.writeTo(frame);
        channel.commit(queued.length());
        return true;
    }

    @DontInline
    private boolean tryWrite(Send send) {
        if (send.hasEnded()) {
            // It was cancelled while it waited here.
            return true;
        }
        if (send.gate != null) {
            return tryAnnounce(send, send.gate);
        }
        if (!couldBeEager(send)
                || !credits.covers(send.length)
                || !send.memory().isCopyable()) {
            return tryWriteRts(send);
        }
        if (!send.canTouchMemory()) {
            // Another caller's sends must not wait for this buffer's owner. The progress thread has none of its own.
            return !ProgressThread.isCurrentThread() && tryWriteRts(send);
        }
        if (send.isOnDevice() && !isStaged(send)) {
            return false;
        }
        long frame = channel.claim(FrameLayout.EAGER_HEADER + (int) send.length);
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        if (send.staging != null) {
            NativeMemory.copy(send.staging.address(), frame + FrameLayout.EAGER_HEADER, send.length);
        } else if (!send.isOnDevice()) {
            send.read(0, frame + FrameLayout.EAGER_HEADER, send.length);
        }
        if (send.hasFault()) {
            // The receive that was meant for this send must fail too, and not wait for ever.
            return tryWriteRts(send);
        }
        FrameLayout.putEnvelope(frame, FrameLayout.EAGER, send.context, send.tag, send.headerData);
        channel.commit(FrameLayout.EAGER_HEADER + (int) send.length);
        credits.spend(send.length);
        peer.counters.countEager(send.length);
        send.complete(CompletionStatus.DONE);
        return true;
    }

    /** Starts to copy an eager payload off its device, and returns whether that has ended. */
    private boolean isStaged(Send send) {
        if (send.staging == null && send.length > 0) {
            StagingBuffer staging = peer.deviceCopies().takeStaging(send, send.length);
            if (staging != null) {
                send.staging = staging;
                peer.deviceCopies().start(send, 0, staging.address(), send.length, peer::retryLater);
            }
        }
        return send.deviceCopies == 0;
    }

    private boolean tryAnnounce(Send send, Gate gate) {
        long frame = channel.claim(FrameLayout.RTS_LENGTH);
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        peer.held.announce(frame, send, gate);
        channel.commit(FrameLayout.RTS_LENGTH);
        return true;
    }

    private boolean tryWriteOffer(Send send) {
        long frame =
                send.hasFault() || peer.rndv.isReadyFor(send) ? channel.claim(peer.rndv.longestRts()) : Channel.NO_ROOM;
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        channel.commit(peer.held.putOffer(frame, send));
        return true;
    }

    private boolean tryWriteRts(Send send) {
        long frame = peer.rndv.isReadyFor(send) ? channel.claim(peer.rndv.longestRts()) : Channel.NO_ROOM;
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        if (send.hasFault()) {
            FrameLayout.putRts(frame, send, RendezvousProtocol.NO_DESCRIPTOR, FrameLayout.FAILED_SEND);
            send.complete(CompletionStatus.DONE);
            channel.commit(FrameLayout.RTS_LENGTH);
        } else {
            channel.commit(peer.rndv.putRts(frame, send));
        }
        return true;
    }
}
