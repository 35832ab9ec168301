package io.jmpi.btl.sm;

import io.jmpi.btl.Channel;
import io.jmpi.btl.Doorbell;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.memory.Memory;
import io.jmpi.sys.Linux;
import io.jmpi.sys.SystemException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The two rings between this rank and one peer on the same host. */
public final class SmChannel implements Channel {
    private final SmBtl btl;
    private final SmPeer peer;
    private final FrameHandler handler;
    private final int maxFrameLength;
    private @Nullable RingReader reader;

    // The ring that this rank has taken in the peer's segment, its writer, and the peer's doorbell.
    private long outboundRing;
    private @Nullable RingWriter writer;
    private @Nullable Doorbell doorbell;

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
        RingWriter out = writer();
        return out == null ? NO_ROOM : out.claim(length);
    }

    @Override
    public void commit(int length) {
        Objects.requireNonNull(writer).commit(length);
        Objects.requireNonNull(doorbell).ring();
    }

    @Override
    public boolean trySend(long first, long second, long third, Memory payload, long offset, int length) {
        RingWriter out = writer();
        if (out == null || !out.trySend(first, second, third, payload, offset, length)) {
            return false;
        }
        Objects.requireNonNull(doorbell).ring();
        return true;
    }

    @Override
    public void wakePeer() {
        if (writer() != null) {
            Objects.requireNonNull(doorbell).ring();
        }
    }

    @Override
    public boolean hasSent() {
        return writer != null;
    }

    @Override
    public @Nullable FrameCursor cursor() {
        return reader;
    }

    /** Direct access to the peer's buffers, or null if the peer is gone. */
    public @Nullable SmPeer memory() {
        return writer() == null ? null : peer;
    }

    @Override
    public boolean tryDisconnect() {
        return peer.tryDisconnect();
    }

    /** Gives up both rings. */
    void close() {
        closed = true;
        if (writer != null) {
            writer = null;
            Linux.unmap(outboundRing, RingLayout.footprint(peer.address.ringCapacity()));
        }
        if (reader != null) {
            btl.stopPolling(reader);
            reader = null;
        }
    }

    /** Starts to read the ring that the peer has taken in this rank's segment. */
    void adopt(long ring, int capacity) {
        if (!closed && reader == null) {
            RingReader adopted = new RingReader(ring, capacity, handler);
            btl.startPolling(adopted);
            reader = adopted;
        }
    }

    private @Nullable RingWriter writer() {
        if (writer == null && !broken && !closed) {
            attach();
        }
        return writer;
    }

    private void attach() {
        try {
            int capacity = peer.address.ringCapacity();
            long header = peer.attach();
            int index = SegmentLayout.ringOf(header, btl.endpoint.address.id());
            outboundRing = peer.segment.map(SegmentLayout.ringOffset(index, capacity), RingLayout.footprint(capacity));
            doorbell = new Doorbell(header + SegmentLayout.DOORBELL_OFFSET);
            writer = new RingWriter(outboundRing, capacity);
        } catch (SystemException e) {
            broken = true;
            handler.onBroken(String.valueOf(e.getMessage()));
        }
    }
}
