package io.jmpi.btl.sm;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.sm.copy.PeerFile;
import io.jmpi.btl.sm.copy.StalledPeerKiller;
import io.jmpi.sys.SystemException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The two rings between this rank and one peer on the same host, and access to that peer's memory. */
public final class SmChannel implements Channel {
    private final SmBtl btl;
    private final SmConfig config;
    private final long ownNonce;
    private final SmAddress peer;
    private final PeerFile mailbox;
    private final PeerFile heap;
    private final StalledPeerKiller eviction;
    private final FrameHandler handler;
    private @Nullable OutboundRing outbox;
    private @Nullable PeerMemory memory;
    private @Nullable RingReader reader;
    private boolean unusable;
    private boolean cutOff;

    SmChannel(SmBtl btl, SmConfig config, long ownNonce, SmAddress peer, FrameHandler handler) {
        this.btl = btl;
        this.config = config;
        this.ownNonce = ownNonce;
        this.peer = peer;
        this.mailbox = btl.files.find(peer.mailbox());
        this.heap = btl.files.find(peer.heap());
        this.eviction = new StalledPeerKiller(mailbox, config.failureLimit());
        this.handler = handler;
    }

    @Override
    public int maxFrameLength() {
        return RingLayout.maxFrameLength(peer.ringCapacity());
    }

    @Override
    public long claim(int length) {
        OutboundRing out = outbox();
        return out == null ? NO_ROOM : out.writer.claim(length);
    }

    @Override
    public void commit(int length) {
        OutboundRing out = Objects.requireNonNull(outbox);
        out.writer.commit(length);
        out.doorbell.ring();
    }

    @Override
    public boolean hasSent() {
        return outbox != null;
    }

    @Override
    public @Nullable FrameCursor cursor() {
        return reader;
    }

    /** Direct access to the peer's buffers, or null if the peer is gone. */
    public @Nullable PeerMemory memory() {
        OutboundRing out = outbox();
        if (memory == null && out != null) {
            memory = new PeerMemory(config, peer, mailbox, heap, out.ring);
        }
        return memory;
    }

    @Override
    public void disconnect() {
        cutOff();
        if (reader != null) {
            btl.stopPolling(reader);
            reader = null;
        }
        if (memory != null) {
            memory.close();
            memory = null;
        }
        OutboundRing out = outbox;
        if (out != null) {
            outbox = null;
            out.close();
        }
        mailbox.release();
        heap.release();
    }

    /** Keeps the peer out of this rank's memory from now on. Needs no room in the heap. */
    void cutOff() {
        unusable = true;
        if (!cutOff) {
            btl.shutGateOf(peer.mailbox().nonce(), outbox != null, eviction);
        }
        cutOff = true;
    }

    /** Takes charge of the ring that the peer has taken in this rank's mailbox. */
    void adopt(long ring) {
        if (!cutOff && reader == null) {
            RingReader adopted = new RingReader(ring, config.ringCapacity(), handler);
            btl.startPolling(adopted);
            reader = adopted;
        }
    }

    private @Nullable OutboundRing outbox() {
        if (outbox == null && !unusable) {
            attach();
        }
        return outbox;
    }

    private void attach() {
        try {
            outbox = new OutboundRing(peer, mailbox, ownNonce);
        } catch (SystemException e) {
            unusable = true;
            handler.onBroken(String.valueOf(e.getMessage()));
        }
    }
}
