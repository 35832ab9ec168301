package io.jmpi.btl.sm;

import io.jmpi.btl.Btl;
import io.jmpi.btl.Doorbell;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.sm.copy.DescriptorExchange;
import io.jmpi.btl.sm.copy.ExposureTable;
import io.jmpi.btl.sm.copy.SmAddress;
import io.jmpi.sys.NativeView;
import io.jmpi.sys.Secret;
import java.util.Arrays;

/**
 * Frames between the ranks of one host. Each rank has a fixed number of rings for its busy senders, and one shared
 * queue for all the others. So neither its memory nor the work of a poll grows with the number of ranks.
 */
public final class SmBtl implements Btl {
    /** The rings are reviewed whenever the queue has carried this many frames. */
    static final int FRAMES_PER_REVIEW = 1024;

    private static final RingReader[] NO_READERS = {};

    public final SmEndpoint endpoint;

    private final NativeView segment;
    private final Doorbell doorbell;
    private final ExposureTable.Exposure buffers;
    private final SmChannelTable channels = new SmChannelTable();
    private final QueueReader queue;
    private final InboundRings rings;
    private RingReader[] readers = NO_READERS;

    /** Whether the next poll must check the ring table and the collected frames, even if the queue has no news. */
    private boolean recheck;

    private boolean reclaimDue;
    private int queuedSinceReview;
    private boolean closed;

    /** Opens a segment. Peers will be able to map {@code heap}, which stays the caller's to close. */
    public SmBtl(SmConfig config, SharedHeap heap) {
        endpoint = new SmEndpoint(config, heap);
        endpoint.retain(this);
        segment = endpoint.segment;
        doorbell = new Doorbell(segment);
        buffers = endpoint.publish(SmEndpoint.MESSAGE_SLOT, SmEndpoint.MESSAGE_SERIAL);
        queue = new QueueReader(segment, SegmentLayout.queue(config.ringCapacity()), channels);
        rings = new InboundRings(endpoint, channels);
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
        channels.put(peer.address.id(), channel);
        // The peer may have sent frames before it was introduced.
        recheck = true;
        return channel;
    }

    @Override
    public int poll() {
        int frames = segment.getLongAcquire(SegmentLayout.QUEUE_OFFSET) != 0 || recheck ? pollQueue() : 0;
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
            for (SmChannel channel : channels.all()) {
                channel.close();
            }
            closed = true;
        }
        endpoint.release(this);
    }

    /** Acts on the queue's notices before its frames, since a frame may follow the return of a ring. */
    private int pollQueue() {
        if (reclaimDue) {
            reclaimDue = false;
            queue.reclaim();
        }
        long notices = queue.collect();
        if (recheck || (notices & RingTable.CHANGE_NOTICE) != 0) {
            recheck = !rings.update();
        }
        if ((notices & RingTable.RECALL_NOTICE) != 0) {
            for (SmChannel channel : channels.all()) {
                channel.answerRecall();
            }
        }
        int frames = queue.deliver();
        queuedSinceReview += frames;
        if (queuedSinceReview >= FRAMES_PER_REVIEW) {
            queuedSinceReview = 0;
            rings.review();
            // A peer that was only frozen when it was disconnected may have ended since.
            reclaimDue = true;
        }
        return frames;
    }

    /** Whether the host is so small that a sender need not be busy to take a ring. */
    boolean hasRingForEachPeer() {
        return channels.all().size() <= RingTable.RINGS;
    }

    /** How many rings each poll reads. */
    int ringsPolled() {
        return readers.length;
    }

    /** Has the next poll free the cells that a disconnected peer has left in the queue. */
    void onChannelClosed() {
        reclaimDue = true;
        recheck = true;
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
