package io.jmpi.btl.sm;

import io.jmpi.btl.Btl;
import io.jmpi.btl.Channel;
import io.jmpi.btl.Doorbell;
import io.jmpi.btl.FrameHandler;
import java.lang.foreign.Arena;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Frames from a rank to itself, through a private ring, so that the layers above need no special case. It has one peer,
 * and so is its own channel.
 */
public final class SelfBtl implements Btl, Channel {
    private static final int CAPACITY = 256 << 10;

    private final Arena arena = Arena.ofShared();
    private @Nullable FrameHandler handler;
    private @Nullable RingWriter writer;
    private @Nullable RingReader reader;

    /** Makes a doorbell for a rank that has no segment to hold one. It lasts until this transport closes. */
    public Doorbell newDoorbell() {
        return new Doorbell(arena.allocate(RingLayout.LINE, RingLayout.LINE).address());
    }

    @Override
    public String name() {
        return "self";
    }

    @Override
    public byte[] address() {
        return new byte[0];
    }

    @Override
    public Channel connect(byte[] address, FrameHandler handler) {
        this.handler = handler;
        return this;
    }

    @Override
    public int poll() {
        return reader == null ? 0 : reader.poll();
    }

    /** The sending thread wakes any sleeper. */
    @Override
    public boolean sendersWakeSleepers() {
        return true;
    }

    @Override
    public void close() {
        reader = null;
        if (arena.scope().isAlive()) {
            arena.close();
        }
    }

    @Override
    public int maxFrameLength() {
        return RingLayout.maxFrameLength(CAPACITY);
    }

    @Override
    public long claim(int length) {
        return writer().claim(length);
    }

    @Override
    public void commit(int length) {
        writer().commit(length);
    }

    @Override
    public boolean isLoopback() {
        return true;
    }

    @Override
    public boolean hasSent() {
        return writer != null;
    }

    @Override
    public boolean tryDisconnect() {
        reader = null;
        return true;
    }

    private RingWriter writer() {
        if (writer == null) {
            long ring = arena.allocate(RingLayout.footprint(CAPACITY), RingLayout.LINE)
                    .address();
            writer = new RingWriter(ring, CAPACITY);
            reader = new RingReader(ring, CAPACITY, Objects.requireNonNull(handler));
        }
        return writer;
    }
}
