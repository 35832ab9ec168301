package io.jmpi.btl.sm;

import io.jmpi.btl.Btl;
import io.jmpi.btl.Doorbell;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.sm.copy.CmaPeer;
import io.jmpi.btl.sm.copy.DescriptorExchange;
import io.jmpi.btl.sm.copy.PeerFile;
import io.jmpi.btl.sm.copy.PeerFiles;
import io.jmpi.btl.sm.copy.StalledPeerKiller;
import io.jmpi.sys.Hmac;
import io.jmpi.sys.Linux;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.Nonce;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Frames between the ranks of one host, through a ring for each pair that talks. */
public final class SmBtl implements Btl {
    private static final RingReader[] NO_READERS = {};

    public final SmAddress card;
    public final PeerFiles files;
    public final SmConfig config;
    public final SharedHeap heap;
    private final long mailbox;
    private final Doorbell doorbell;
    private final Map<Long, SmChannel> channelsByNonce = new HashMap<>();
    private final List<SmChannel> channels = new ArrayList<>();
    private RingReader[] readers = NO_READERS;
    private int ringsAnnounced;
    private int ringsAdopted;
    private boolean closed;

    /** Opens a mailbox. Peers will be able to map {@code heap}, which stays the caller's to close. */
    public SmBtl(SmConfig config, SharedHeap heap) {
        this.config = config;
        this.heap = heap;
        this.files = heap.peerFiles;
        long length = SegmentLayout.length(config.ringCapacity());
        MemoryFile file = MemoryFile.create(Nonce.next());
        try {
            Linux.resize(file.fd(), length);
            mailbox = Linux.map(file.fd(), 0, length);
        } catch (RuntimeException | Error e) {
            Linux.close(file.fd());
            throw e;
        }
        // Taking a ring uses the same operations, so this has them linked while the heap has room for that.
        NativeMemory.compareAndSetLong(mailbox + SegmentLayout.NONCE_OFFSET, 0, file.nonce());
        NativeMemory.getAndAddInt(mailbox + SegmentLayout.RINGS_TAKEN_OFFSET, 0);
        Gate.link(mailbox + SegmentLayout.SPARE_OFFSET);
        doorbell = new Doorbell(mailbox + SegmentLayout.DOORBELL_OFFSET);
        card = new SmAddress(Linux.userId(), file, heap.file(), mailbox, config.ringCapacity());
    }

    /** Whether this process may use {@code process_vm_readv} at all, found by trying it on itself. */
    public static boolean allowsCrossProcessCopy() {
        SmConfig config = new SmConfig(SmConfig.MIN_RING_CAPACITY, true, true);
        try (SharedHeap heap = new SharedHeap();
                SmBtl btl = new SmBtl(config, heap)) {
            return new CmaPeer(new PeerFile(btl.card.mailbox()), btl.mailbox + SegmentLayout.NONCE_OFFSET)
                    .isAccessible();
        }
    }

    @Override
    public String name() {
        return "sm";
    }

    @Override
    public byte[] address() {
        return card.encode();
    }

    @Override
    public Doorbell doorbell() {
        return doorbell;
    }

    /** Whether this rank can map the memory of the owner of {@code peerCard} without a {@code DescriptorExchange}. */
    public boolean reaches(byte[] peerCard) {
        SmAddress peer = SmAddress.decode(peerCard);
        // Root sees another user's files, but not the other way round, and a pair must agree on its route.
        return peer.userId() == card.userId() && peer.mailbox().isVisible();
    }

    /** Takes a {@code secret} that is keyed alike on all ranks of the job, and on no others. */
    public DescriptorExchange newDescriptorExchange(Hmac secret) {
        return new DescriptorExchange(this, secret);
    }

    @Override
    public SmChannel connect(byte[] peerCard, FrameHandler handler) {
        SmAddress peer = SmAddress.decode(peerCard);
        SmChannel channel = new SmChannel(this, config, card.mailbox().nonce(), peer, handler);
        channels.add(channel);
        channelsByNonce.put(peer.mailbox().nonce(), channel);
        adoptNewRings();
        return channel;
    }

    @Override
    public int poll() {
        if (NativeMemory.getIntAcquire(mailbox + SegmentLayout.RINGS_TAKEN_OFFSET) != ringsAnnounced) {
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
    public long longestSleepNanos() {
        return Long.MAX_VALUE;
    }

    @Override
    @SuppressWarnings("ForEachIterable") // an iterator would be allocated
    public void cutOff() {
        for (int index = 0; index < channels.size(); index++) {
            channels.get(index).cutOff();
        }
    }

    @Override
    public void close() {
        cutOff();
        readers = NO_READERS;
        for (SmChannel channel : channels) {
            channel.disconnect();
        }
        if (!closed) {
            closed = true;
            Linux.unmap(mailbox, SegmentLayout.length(config.ringCapacity()));
            Linux.close(card.mailbox().fd());
        }
    }

    /**
     * Shuts the gate of a sender's ring.
     *
     * @param knowsBuffers whether the sender may have learnt of a buffer of this rank. If it has no ring yet, one is
     *     then taken in its name, since it could otherwise take one later and find that gate open
     */
    void shutGateOf(long sender, boolean knowsBuffers, StalledPeerKiller eviction) {
        int ring = knowsBuffers ? SegmentLayout.ringOf(mailbox, sender) : SegmentLayout.findRing(mailbox, sender);
        if (ring != SegmentLayout.NO_RING) {
            Gate.shut(mailbox + SegmentLayout.ringOffset(ring, config.ringCapacity()), eviction);
        }
    }

    /** Starts polling the rings that senders have taken, in order, as far as their senders are known. */
    private void adoptNewRings() {
        ringsAnnounced = NativeMemory.getIntAcquire(mailbox + SegmentLayout.RINGS_TAKEN_OFFSET);
        while (ringsAdopted < SegmentLayout.MAX_RINGS) {
            SmChannel sender = channelsByNonce.get(
                    NativeMemory.getLongAcquire(mailbox + SegmentLayout.senderOffset(ringsAdopted)));
            if (sender == null) {
                return;
            }
            sender.adopt(mailbox + SegmentLayout.ringOffset(ringsAdopted++, config.ringCapacity()));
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
