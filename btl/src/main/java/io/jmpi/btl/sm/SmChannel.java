package io.jmpi.btl.sm;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import io.jmpi.sys.SystemException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The two rings between this rank and one peer on the same host. */
public final class SmChannel implements Channel {
    private final SmBtl btl;
    private final SmPeer peer;
    private final FrameHandler handler;
    private final int maxFrameLength;
    private @Nullable OutboundRing outbound;
    private @Nullable RingReader reader;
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
        OutboundRing out = outbound();
        return out == null ? NO_ROOM : out.writer.claim(length);
    }

    @Override
    public void commit(int length) {
        OutboundRing out = Objects.requireNonNull(outbound);
        out.writer.commit(length);
        out.doorbell.ring();
    }

    @Override
    public boolean hasSent() {
        return outbound != null;
    }

    @Override
    public @Nullable FrameCursor cursor() {
        return reader;
    }

    /** Direct access to the peer's buffers, or null if the peer is gone. */
    public @Nullable SmPeer memory() {
        return outbound() == null ? null : peer;
    }

    @Override
    public boolean tryDisconnect() {
        return peer.tryDisconnect();
    }

    /** Gives up both rings. */
    void close() {
        closed = true;
        OutboundRing out = outbound;
        if (out != null) {
            outbound = null;
            out.close();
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

    private @Nullable OutboundRing outbound() {
        if (outbound == null && !broken && !closed) {
            attach();
        }
        return outbound;
    }

    private void attach() {
        try {
            outbound = new OutboundRing(peer, btl.endpoint.address.id());
        } catch (SystemException e) {
            broken = true;
            handler.onBroken(String.valueOf(e.getMessage()));
        }
    }
}
