package io.jmpi.btl.sm;

import io.jmpi.btl.Btl;
import io.jmpi.btl.Doorbell;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.sm.copy.DescriptorExchange;
import io.jmpi.btl.sm.copy.ExposureTable;
import io.jmpi.btl.sm.copy.SmAddress;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NativeView;
import io.jmpi.sys.Secret;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Frames between the ranks of one host, through a ring for each pair that talks. */
public final class SmBtl implements Btl {
    private static final RingReader[] NO_READERS = {};

    public final SmEndpoint endpoint;

    private final long segment;
    private final NativeView header;
    private final Doorbell doorbell;
    private final ExposureTable.Exposure buffers;
    private final Map<Long, SmChannel> channelsById = new HashMap<>();
    private RingReader[] readers = NO_READERS;
    private int ringsAnnounced;
    private int ringsAdopted;
    private boolean closed;

    /** Opens a segment. Peers will be able to map {@code heap}, which stays the caller's to close. */
    public SmBtl(SmConfig config, SharedHeap heap) {
        endpoint = new SmEndpoint(config, heap, SegmentLayout.MAX_RINGS);
        endpoint.retain(this);
        segment = endpoint.segment;
        header = new NativeView(segment, SegmentLayout.TABLE_OFFSET);
        doorbell = new Doorbell(segment + SegmentLayout.DOORBELL_OFFSET);
        buffers = endpoint.publish(SmEndpoint.MESSAGE_SLOT, SmEndpoint.MESSAGE_SERIAL);
        // Link this operation now. If a full heap stopped it later, a ring would be taken but never announced.
        NativeMemory.getAndAddInt(segment + SegmentLayout.RINGS_TAKEN_OFFSET, 0);
    }

    /** Whether this process may use {@code process_vm_readv} at all, found by trying it on itself. */
    public static boolean allowsCrossProcessCopy() {
        try (SharedHeap heap = new SharedHeap();
                SmBtl btl = new SmBtl(new SmConfig(SmConfig.MIN_RING_CAPACITY, true, true), heap)) {
            return btl.endpoint.connect(btl.address()).canCopyAcross();
        }
    }

    @Override
    public String name() {
        return "sm";
    }

    @Override
    public byte[] address() {
        return endpoint.address.encode();
    }

    @Override
    public Doorbell doorbell() {
        return doorbell;
    }

    /** Whether this rank can map that rank's memory without a {@code DescriptorExchange}. */
    public boolean reaches(byte[] peerAddress) {
        SmAddress peer = SmAddress.decode(peerAddress);
        // Root sees another user's files, but not the other way round, and a pair must agree on its transport.
        return peer.userId() == endpoint.address.userId() && peer.segment().isVisible();
    }

    /** The {@code secret} must be the same on all ranks of the job, and known to no other process. */
    public DescriptorExchange newDescriptorExchange(Secret secret) {
        return new DescriptorExchange(endpoint.address, secret, endpoint.passedFiles);
    }

    @Override
    public SmChannel connect(byte[] peerAddress, FrameHandler handler) {
        SmPeer peer = endpoint.connect(peerAddress);
        SmChannel channel = new SmChannel(this, peer, handler);
        peer.channel = channel;
        channelsById.put(peer.address.id(), channel);
        adoptNewRings();
        return channel;
    }

    @Override
    public int poll() {
        if ((int) header.getLongAcquire(SegmentLayout.RINGS_TAKEN_OFFSET) != ringsAnnounced) {
            adoptNewRings();
        }
        int frames = 0;
        for (RingReader reader : readers) {
            frames += reader.poll();
        }
        return frames;
    }

    /** Peers ring the doorbell. */
    @Override
    public boolean sendersWakeSleepers() {
        return true;
    }

    @Override
    public boolean tryCutOff() {
        return closed || buffers.tryWithdraw();
    }

    /** Closes the channels but not the peers, which the one-sided transport may still be cutting off. */
    @Override
    public void close() {
        if (!closed) {
            // For an owner that closes a transport which it has never used, and so has not cut it off.
            var _ = buffers.tryWithdraw();
            readers = NO_READERS;
            for (SmChannel channel : channelsById.values()) {
                channel.close();
            }
            closed = true;
        }
        endpoint.release(this);
    }

    /** Starts polling the rings that senders have taken, in order, as far as their senders are known. */
    private void adoptNewRings() {
        ringsAnnounced = NativeMemory.getIntAcquire(segment + SegmentLayout.RINGS_TAKEN_OFFSET);
        while (ringsAdopted < SegmentLayout.MAX_RINGS) {
            SmChannel sender =
                    channelsById.get(NativeMemory.getLongAcquire(segment + SegmentLayout.senderOffset(ringsAdopted)));
            if (sender == null) {
                return;
            }
            int capacity = endpoint.config.ringCapacity();
            sender.adopt(segment + SegmentLayout.ringOffset(ringsAdopted++, capacity), capacity);
        }
    }

    void startPolling(RingReader reader) {
        readers = Arrays.copyOf(readers, readers.length + 1);
        readers[readers.length - 1] = reader;
    }

    void stopPolling(RingReader reader) {
        int index = Arrays.asList(readers).indexOf(reader);
        if (index >= 0) {
            RingReader[] others = Arrays.copyOf(readers, readers.length - 1);
            if (index < others.length) {
                others[index] = readers[others.length];
            }
            readers = others;
        }
    }
}
