package io.jmpi.btl.ofi;

import java.util.List;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.Btl;
import io.jmpi.btl.FrameHandler;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.mr.Registrar;
import io.jmpi.ofi.provider.FiInfo.Limits;
import io.jmpi.sys.Nonce;
import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * Frames over one libfabric endpoint. They land in buffers that are always posted, so the provider's own matching,
 * which blocks behind unexpected messages and buffers them without bound, has nothing to do.
 */
public final class OfiBtl implements Btl {
    private static final int POSTED_PACKETS = 126;
    private static final int SLAB_BYTES = 1 << 20;
    private static final int PAGE = 4096;

    /** Nothing wakes a thread that waits for the fabric. */
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    final long nonce = Nonce.next();
    final Endpoint endpoint;
    final int injectLimit;
    final EndpointResources resources;
    final ConnectTimeouts connectTimeouts;
    final boolean carriesFrames;
    int transfersUnderWay;
    boolean closed;

    private final ChannelTable channels = new ChannelTable();
    private final ArrayDeque<Packet> freePackets = new ArrayDeque<>();
    private final ArrayDeque<OfiChannel> stalledChannels = new ArrayDeque<>();
    private int packetsToPost;
    private long nextTag;

    private OfiBtl(Endpoint endpoint, Duration connectLimit, boolean carriesFrames) {
        this.carriesFrames = carriesFrames;
        this.connectTimeouts = new ConnectTimeouts(endpoint, connectLimit);
        this.endpoint = endpoint;
        Limits limits = endpoint.limits();
        this.injectLimit = limits.injectBytes();
        this.resources = new EndpointResources(endpoint);
        // Half of a small receive queue is kept for tagged transfers.
        this.packetsToPost = carriesFrames ? Math.clamp(limits.receives() / 2, 1, POSTED_PACKETS) : 0;
    }

    /**
     * Takes over an open endpoint.
     *
     * @param connectLimit how long a peer may take to answer the first frame
     */
    public static OfiBtl forFrames(List<Endpoint> endpoints, Duration connectLimit, int jobSize) {
        return new OfiBtl(endpoints.getFirst(), connectLimit, true);
    }

    /** Takes over an endpoint that moves only the payloads of peers whose frames come another way. */
    public static OfiBtl forIpc(Endpoint endpoint) {
        return new OfiBtl(endpoint, Duration.ZERO, false);
    }

    public Registrar registrar() {
        return endpoint.registrar();
    }

    /**
     * A channel for payloads alone. It can send once it has been {@linkplain OfiChannel#learnAddress told where to}.
     */
    public OfiChannel channelForIpc(FrameHandler handler) {
        return new OfiChannel(this, 0, new byte[0], handler);
    }

    /** What a peer's {@link OfiChannel#learnAddress} takes. */
    public byte[] endpointName() {
        return endpoint.name();
    }

    @Override
    public void pin(BufferRange range) {
        registrar().pin(range);
    }

    @Override
    public String name() {
        return "ofi/" + endpoint.provider();
    }

    @Override
    public byte[] address() {
        byte[] name = endpoint.name();
        return ByteBuffer.allocate(Long.BYTES + name.length)
                .putLong(nonce)
                .put(name)
                .array();
    }

    @Override
    public OfiChannel connect(byte[] address, FrameHandler handler) {
        if (address.length <= Long.BYTES) {
            throw new SystemException("a libfabric address of " + address.length
                    + " bytes is too short: its nonce alone has " + Long.BYTES);
        }
        byte[] name = Arrays.copyOfRange(address, Long.BYTES, address.length);
        OfiChannel channel = new OfiChannel(this, ByteBuffer.wrap(address).getLong(), name, handler);
        channels.add(channel);
        return channel;
    }

    @Override
    public int poll() {
        // Buffers are replaced here, not as they fill, to keep that off the path from an arrival to its caller.
        while (packetsToPost > 0 && tryPostReceive()) {
            packetsToPost--;
        }
        int work = endpoint.poll(resources.contexts);
        if (work == 0) {
            connectTimeouts.check();
        }
        for (int remaining = stalledChannels.size(); remaining > 0; remaining--) {
            OfiChannel channel = stalledChannels.remove();
            channel.stalled = false;
            work += channel.retry();
        }
        return work;
    }

    /** A provider moves a large payload only while it is polled, and reports nothing until the end. */
    @Override
    public long longestSleepNanos() {
        return transfersUnderWay > 0 ? 0 : LONGEST_SLEEP_NANOS;
    }

    /** Only closing its endpoint makes a provider give the program's memory back. */
    @Override
    public boolean tryCutOff() {
        closed = true;
        return resources.tryClose(channels.anyHasUnfinished());
    }

    @Override
    public void close() {
        closed = true;
        resources.close(channels.anyHasUnfinished());
    }

    long nextTag() {
        return nextTag++;
    }

    /** The packet that {@link #takePacket} will return next. */
    Packet peekPacket() {
        if (freePackets.isEmpty()) {
            // A whole slab at a time, since a registration is costly on real hardware.
            long slab = resources.arena.allocate(SLAB_BYTES, PAGE).address();
            long descriptor =
                    endpoint.registrar().registerHost(slab, SLAB_BYTES).descriptor();
            for (int offset = 0; offset + Packet.BYTES <= SLAB_BYTES; offset += Packet.BYTES) {
                freePackets.add(new Packet(this, slab + offset, descriptor));
            }
        }
        return freePackets.element();
    }

    Packet takePacket() {
        peekPacket();
        return freePackets.pop();
    }

    void recycle(Packet packet) {
        freePackets.push(packet);
    }

    void retryLater(OfiChannel channel) {
        if (!channel.stalled) {
            channel.stalled = true;
            stalledChannels.add(channel);
        }
    }

    void onArrival(Packet packet) {
        packetsToPost++;
        // Providers do not authenticate, but a stranger does not know a nonce.
        OfiChannel from = packet.length < Packet.HEADER_BYTES ? null : channels.find(packet.senderNonce());
        if (from == null) {
            recycle(packet);
        } else {
            from.onArrival(packet);
        }
    }

    private boolean tryPostReceive() {
        Packet packet = takePacket();
        packet.destination = null;
        long result = endpoint.receive(packet.address, Packet.BYTES, packet.descriptor, packet.context);
        if (result == 0) {
            return true;
        }
        recycle(packet);
        if (result != Endpoint.AGAIN) {
            throw new SystemException(name() + " cannot post a receive: " + endpoint.describe(result));
        }
        return false;
    }
}
