package io.jmpi.btl.sm;

import io.jmpi.btl.Channel;
import io.jmpi.btl.Doorbell;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.sm.copy.SmAddress;
import io.jmpi.sys.NativeView;
import io.jmpi.sys.SystemException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The frames between this rank and one peer on the same host. In each direction they take a ring if the sender has
 * one, and otherwise the receiver's shared queue.
 *
 * <p>Two rules keep them in order. A sender first writes to a ring when its queued frames have all been handled. And a
 * receiver keeps a sender's queued frames waiting until it has drained the ring that the sender has returned.
 */
public final class SmChannel implements Channel {
    /** A sender without a ring tries for one after this many frames. So the busiest is the likeliest to get one. */
    static final int FRAMES_PER_RING_ATTEMPT = 64;

    private final SmBtl btl;
    private final SmPeer peer;
    private final FrameHandler handler;
    private final int maxFrameLength;
    private @Nullable RingReader reader;

    /** Whether the peer has returned the ring that {@link #reader} reads. */
    private boolean draining;

    // These lie in the peer's segment, and are set once that is mapped.
    private @Nullable Doorbell doorbell;
    private @Nullable QueueWriter queue;
    private @Nullable RingTable rings;

    // The ring that this rank has taken there, and its writer once the ring is in use.
    private int ring = RingTable.NO_RING;
    private @Nullable RingWriter writer;

    private int queuedSinceAttempt;
    private boolean hasSent;
    private boolean broken;
    private boolean closed;

    SmChannel(SmBtl btl, SmPeer peer, FrameHandler handler) {
        this.btl = btl;
        this.peer = peer;
        this.handler = handler;
        this.maxFrameLength = RingLayout.maxFrameLength(peer.address.ringCapacity());
    }

    @Override
    public int maxFrameLength() {
        return maxFrameLength;
    }

    @Override
    public long claim(int length) {
        if (writer == null && !choosePath()) {
            return NO_ROOM;
        }
        return writer != null ? writer.claim(length) : queue().claim(length);
    }

    @Override
    public void commit(int length) {
        if (writer != null) {
            writer.commit(length);
        } else {
            queue().commit(length);
            queuedSinceAttempt++;
        }
        Objects.requireNonNull(doorbell).ring();
    }

    @Override
    public boolean trySend(long first, long second, long third, Memory payload, long offset, int length) {
        RingWriter out = writer;
        if (out == null) {
            return trySendWithoutRing(first, second, third, payload, offset, length);
        }
        if (!out.trySend(first, second, third, payload, offset, length)) {
            return false;
        }
        Objects.requireNonNull(doorbell).ring();
        return true;
    }

    @Override
    public void wakePeer() {
        if (tryMap()) {
            Objects.requireNonNull(doorbell).ring();
        }
    }

    @Override
    public boolean hasSent() {
        return hasSent && !closed;
    }

    @Override
    public @Nullable FrameCursor cursor() {
        return reader;
    }

    /** Any thread may ask. */
    public SmAddress peersAddress() {
        return peer.address;
    }

    /** Direct access to the peer's buffers, or null if the peer is gone. */
    public @Nullable SmPeer memory() {
        if (!tryMap()) {
            return null;
        }
        try {
            peer.attach();
            return peer;
        } catch (SystemException e) {
            breakDown(e);
            return null;
        }
    }

    @Override
    public boolean tryDisconnect() {
        return peer.tryDisconnect();
    }

    /** Ends the frames in both directions. The peer's segment must still be mapped. */
    void close() {
        closed = true;
        writer = null;
        ring = RingTable.NO_RING;
        if (queue != null) {
            queue.dropClaim();
            queue = null;
        }
        btl.onChannelClosed();
        dropReader();
    }

    /** Whether the peer is disconnected and has let go of its segment, so that it writes to this rank's no more. */
    boolean hasEnded() {
        return closed && !peer.segment.isHeld();
    }

    /** As {@link QueueReader.Senders#handlerOf}. */
    @Nullable
    FrameHandler queueHandler() {
        if (closed) {
            return Discard.INSTANCE;
        }
        return draining ? null : handler;
    }

    /** Starts to read the ring that the peer has taken in this rank's segment, unless that is done. */
    void adopt(long address, int capacity) {
        if (!closed && reader == null) {
            RingReader adopted = new RingReader(address, capacity, handler);
            btl.startPolling(adopted);
            reader = adopted;
        }
    }

    /** Stops reading the ring that the peer has returned, or returns false if it has yet to be drained. */
    boolean tryRetireReader() {
        draining = reader != null && !reader.isDrained();
        if (!draining) {
            dropReader();
        }
        return !draining;
    }

    /** Tells the peer that this rank has recalled its ring. */
    void announceRecall() {
        if (tryMap()) {
            queue().raise(RingTable.RECALL_NOTICE);
            wakePeer();
        }
    }

    /** Returns this rank's ring if the peer has recalled it. */
    void answerRecall() {
        if (ring != RingTable.NO_RING && rings().isRecalled(ring)) {
            writer = null;
            rings().giveBack(ring);
            ring = RingTable.NO_RING;
            queue().raise(RingTable.CHANGE_NOTICE);
        }
    }

    private boolean trySendWithoutRing(long first, long second, long third, Memory payload, long offset, int length) {
        if (!choosePath()) {
            return false;
        }
        if (writer != null) {
            return trySend(first, second, third, payload, offset, length);
        }
        if (!queue().trySend(first, second, third, payload, offset, length)) {
            return false;
        }
        queuedSinceAttempt++;
        Objects.requireNonNull(doorbell).ring();
        return true;
    }

    /** Moves to a ring if it is time to. Returns false if the next frame can take neither a ring nor the queue yet. */
    private boolean choosePath() {
        if (!tryMap()) {
            return false;
        }
        if (hasSent ? queuedSinceAttempt >= FRAMES_PER_RING_ATTEMPT : btl.hasRingForEachPeer()) {
            queuedSinceAttempt = 0;
            ring = rings().take(btl.endpoint.address.id());
        }
        hasSent = true;
        if (ring == RingTable.NO_RING) {
            return true;
        }
        if (!queue().isDrained()) {
            return false;
        }
        int capacity = peer.address.ringCapacity();
        RingWriter opened =
                new RingWriter(peer.mapSegment().address + SegmentLayout.ringOffset(ring, capacity), capacity);
        queue().raise(RingTable.CHANGE_NOTICE);
        writer = opened;
        return true;
    }

    /** Maps the peer's segment unless that is done, and returns false if the channel has ended. */
    private boolean tryMap() {
        if (queue == null && !broken && !closed) {
            try {
                NativeView segment = peer.mapSegment();
                doorbell = new Doorbell(segment);
                rings = new RingTable(segment);
                queue = new QueueWriter(
                        segment, SegmentLayout.queue(peer.address.ringCapacity()), btl.endpoint.address.id());
            } catch (SystemException e) {
                breakDown(e);
            }
        }
        return !broken && !closed;
    }

    private void breakDown(SystemException cause) {
        broken = true;
        handler.onBroken(String.valueOf(cause.getMessage()));
    }

    private void dropReader() {
        if (reader != null) {
            btl.stopPolling(reader);
            reader = null;
        }
    }

    private QueueWriter queue() {
        return Objects.requireNonNull(queue);
    }

    private RingTable rings() {
        return Objects.requireNonNull(rings);
    }

    /** Takes the queued frames of a peer that has been disconnected, so that their cells are freed. */
    private enum Discard implements FrameHandler {
        INSTANCE;

        @Override
        public void onFrame(long address, int length) {}

        @Override
        public void onBroken(String cause) {}
    }
}
