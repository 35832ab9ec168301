package io.jmpi.btl.sm;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.TransportException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The two rings between this rank and one peer on the same host, and access to that peer's memory. */
public final class SmChannel implements Channel {
    private final SmBtl btl;
    private final SmConfig config;
    private final long ownNonce;
    private final SmCard peer;
    private final FrameHandler handler;
    private @Nullable Outbox outbox;
    private @Nullable PeerMemory memory;
    private @Nullable RingReader reader;
    private long inboundRing;
    private boolean unusable;
    private boolean disconnected;

    SmChannel(SmBtl btl, SmConfig config, long ownNonce, SmCard peer, FrameHandler handler) {
        this.btl = btl;
        this.config = config;
        this.ownNonce = ownNonce;
        this.peer = peer;
        this.handler = handler;
    }

    @Override
    public int maxFrameLength() {
        return Ring.maxFrameLength(peer.ringCapacity());
    }

    @Override
    public long claim(int length) {
        Outbox out = outbox();
        return out == null ? NO_ROOM : out.writer.claim(length);
    }

    @Override
    public void commit(int length) {
        Outbox out = Objects.requireNonNull(outbox);
        out.writer.commit(length);
        out.doorbell.ring();
    }

    @Override
    public boolean hasSent() {
        return outbox != null;
    }

    /** The ring that the peer writes to, once it has taken one and until it is disconnected. */
    public @Nullable RingReader reader() {
        return reader;
    }

    /** Direct access to the peer's buffers, or null if the peer is gone. */
    public @Nullable PeerMemory memory() {
        Outbox out = outbox();
        if (memory == null && out != null) {
            memory = new PeerMemory(config, peer, out.ring);
        }
        return memory;
    }

    @Override
    public void disconnect() {
        btl.adoptNewRings();
        disconnected = true;
        unusable = true;
        if (reader != null) {
            btl.stopPolling(reader);
            reader = null;
            Gate.shut(inboundRing, peer.mailbox(), config.failureLimit());
        }
        if (memory != null) {
            memory.close();
            memory = null;
        }
        if (outbox != null) {
            outbox.close();
            outbox = null;
        }
    }

    /** Takes charge of the ring that the peer has taken in this rank's mailbox. */
    void adopt(long ring) {
        if (disconnected) {
            Gate.shut(ring, peer.mailbox(), config.failureLimit());
        } else if (reader == null) {
            inboundRing = ring;
            reader = new RingReader(ring, config.ringCapacity(), handler);
            btl.startPolling(reader);
        }
    }

    private @Nullable Outbox outbox() {
        if (outbox == null && !unusable) {
            attach();
        }
        return outbox;
    }

    private void attach() {
        try {
            outbox = new Outbox(peer, ownNonce);
        } catch (TransportException e) {
            unusable = true;
            handler.onBroken(String.valueOf(e.getMessage()));
        }
    }
}
