package io.jmpi.btl.ofi;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.Btl;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.mr.Registrar;
import io.jmpi.ofi.provider.FiInfo.Limits;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import io.jmpi.sys.Nonce;
import io.jmpi.sys.SystemException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Frames over the first of a rank's libfabric endpoints, and long payloads over all of them. Frames land in buffers
 * that are always posted, so the provider's own matching, which blocks behind unexpected messages and buffers them
 * without bound, has nothing to do.
 */
public final class OfiBtl implements Btl {
    private static final int POSTED_PACKETS = 64;
    private static final int SLAB_BYTES = 16 * Packet.BYTES;
    private static final int PAGE = 4096;

    // The bounds on the frames that one peer, and all peers together, may have sent here without an acknowledgement.
    private static final int MIN_WINDOW = 8;
    private static final int MAX_WINDOW = 128;
    private static final int SUM_OF_WINDOWS = 8192;

    /** Nothing wakes a thread that waits for the fabric. */
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    final long nonce = Nonce.next();
    final Endpoint endpoint;
    final int injectLimit;
    final Rails rails;

    /** How many frames to one peer may be unacknowledged. It is a power of two, and the same at all ranks. */
    final int window;

    final ConnectTimeouts connectTimeouts;
    int transfersUnderWay;
    int packetsOut;

    private final boolean hasRdmaRead;
    private final ChannelTable channels = new ChannelTable();
    private final ArrayDeque<Packet> freePackets = new ArrayDeque<>();
    private final ArrayDeque<OfiChannel> stalledChannels = new ArrayDeque<>();
    private int packetsToPost;
    private long packetsPosted;

    /** The highest {@link Packet#postNumber} that has come back. */
    private long packetsTaken;

    private long nextTag;

    private OfiBtl(List<Endpoint> endpoints, Duration connectLimit, int jobSize) {
        this.connectTimeouts = new ConnectTimeouts(connectLimit);
        this.rails = new Rails(endpoints);
        this.endpoint = rails.first();
        this.hasRdmaRead = rails.hasRdmaRead();
        this.window = Integer.highestOneBit(Math.clamp(SUM_OF_WINDOWS / jobSize, MIN_WINDOW, MAX_WINDOW));
        Limits limits = endpoint.limits();
        this.injectLimit = limits.injectBytes();
        // Half of a small receive queue is kept for tagged transfers.
        this.packetsToPost = Math.clamp(limits.receives() / 2, 1, POSTED_PACKETS);
        rails.add(new Rails.User() {
            @Override
            public boolean isBusy() {
                return transfersUnderWay > 0;
            }

            @Override
            public boolean hasUnfinished() {
                return channels.anyHasUnfinished();
            }
        });
    }

    /**
     * Takes over an open endpoint on each of a rank's NICs.
     *
     * @param connectLimit how long a peer may take to answer the first frame
     */
    public static OfiBtl forFrames(List<Endpoint> endpoints, Duration connectLimit, int jobSize) {
        return new OfiBtl(endpoints, connectLimit, jobSize);
    }

    public List<Rail> rails() {
        return List.of(rails.all);
    }

    /** A one-sided transport on these same endpoints, or null if the provider needs others for that. */
    public @Nullable OfiRma shareForRma() {
        return endpoint.hasRma() ? new OfiRma(rails, connectTimeouts.limit, /* shared */ true) : null;
    }

    /**
     * Has the transfers that use parts of a buffer share one registration, until the result is ended. The buffer must
     * stay allocated for that long. Any thread may call this.
     *
     * @return null if there is nothing to gain
     */
    public @Nullable BufferRange hold(Memory memory, long offset, long length) {
        if (length <= Registrar.CHEAPER_TO_COPY
                || memory instanceof OwnedMemory
                || !endpoint.needsRegistration(memory.location())) {
            return null;
        }
        BufferRange onDevice = memory.isOnDevice() ? memory.range() : null;
        if (onDevice == null && memory.address() == Memory.NOWHERE) {
            return null;
        }
        BufferRange range = onDevice == null
                ? BufferRange.owned(memory.address() + offset, length, memory.location())
                : BufferRange.owned(onDevice.address(), onDevice.length(), onDevice.location());
        rails.held.add(range);
        return range;
    }

    @Override
    public void pin(BufferRange range) {
        for (Rail rail : rails.all) {
            rail.registrar().pin(range);
        }
    }

    @Override
    public String name() {
        return "ofi/" + endpoint.provider();
    }

    @Override
    public byte[] address() {
        return new FieldWriter().putLong(nonce).putBytes(rails.address()).toByteArray();
    }

    @Override
    public OfiChannel connect(byte[] address, FrameHandler handler) {
        FieldReader in = new FieldReader(address);
        long peersNonce = in.getLong();
        Route route = rails.routeTo(in.getBytes());
        OfiChannel channel = new OfiChannel(this, peersNonce, route, hasRdmaRead && route.peerHasRdmaRead, handler);
        channels.add(channel);
        return channel;
    }

    @Override
    public int poll() {
        // Buffers are replaced here, not as they fill, to keep that off the path from an arrival to its caller.
        while (packetsToPost > 0 && tryPostReceive()) {
            packetsToPost--;
        }
        int work = rails.poll();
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
        return rails.tryClose();
    }

    @Override
    public void close() {
        rails.close();
    }

    long nextTag() {
        return nextTag++;
    }

    /** The packet that {@link #takePacket} will return next. */
    Packet peekPacket() {
        if (freePackets.isEmpty()) {
            // A whole slab at a time, since a registration is costly on real hardware.
            long slab = rails.arena.allocate(SLAB_BYTES, PAGE).address();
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
        // Frames take the buffers in the order of their posts, so all earlier ones are taken too. They are replaced
        // now, since EFA never gives back one whose sender has died in mid-frame.
        if (packet.postNumber > packetsTaken) {
            packetsToPost += (int) (packet.postNumber - packetsTaken);
            packetsTaken = packet.postNumber;
        }
        rails.all[0].bytesReceived += packet.length;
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
            packet.postNumber = ++packetsPosted;
            return true;
        }
        recycle(packet);
        if (result != Endpoint.AGAIN) {
            throw new SystemException(name() + " cannot post a receive: " + endpoint.describe(result));
        }
        return false;
    }
}
