package io.jmpi.btl.sm;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.sm.copy.ExposureTable;
import io.jmpi.btl.sm.copy.PeerFile;
import io.jmpi.btl.sm.copy.SmAddress;
import io.jmpi.btl.sm.copy.StalledPeerKiller;
import io.jmpi.sys.Linux;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NativeView;
import io.jmpi.sys.Nonce;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A rank's {@linkplain SegmentLayout segment} and its peers on the host. The transport for frames and the one-sided
 * transport share it, so one lock must cover both. It lasts until all that have retained it have released it.
 */
public final class SmEndpoint implements ExposureTable.PeerLookup {
    /** The first slot exposes all the buffers of messages. It has this serial number, and windows have later ones. */
    public static final long MESSAGE_SERIAL = 1;

    public static final int MESSAGE_SLOT = 0;

    public final SmConfig config;
    public final SharedHeap heap;
    public final SmAddress address;

    final NativeView segment;
    final ExposureTable table;

    /** The files that came through a {@code DescriptorExchange}, by their nonces. Most jobs have none. */
    final Map<Long, PeerFile> passedFiles = new HashMap<>();

    private final int length;
    private final List<SmPeer> peers = new ArrayList<>();
    private final Map<Long, SmPeer> peersById = new HashMap<>();
    private final List<AutoCloseable> users = new ArrayList<>();
    private boolean closed;

    /** Opens a segment. Peers can map {@code heap}, which stays the caller's to close. */
    public SmEndpoint(SmConfig config, SharedHeap heap) {
        this.config = config;
        this.heap = heap;
        this.length = SegmentLayout.length(config.ringCapacity());
        MemoryFile file = MemoryFile.create(Nonce.next());
        try {
            Linux.resize(file.fd(), length);
            segment = new NativeView(Linux.map(file.fd(), 0, length), length);
            heap.node().prefer(segment.address, length);
        } catch (RuntimeException | Error e) {
            Linux.close(file.fd());
            throw e;
        }
        long nonceAddress = segment.address + SegmentLayout.NONCE_OFFSET;
        NativeMemory.putLongRelease(nonceAddress, file.nonce());
        table = new ExposureTable(segment.address + SegmentLayout.TABLE_OFFSET);
        address = new SmAddress(Linux.userId(), file, heap.file(), nonceAddress, config.ringCapacity());
    }

    /** Finds or introduces a rank. That may be this rank itself, or one on another host, which is never reachable. */
    public SmPeer connect(byte[] peerAddress) {
        SmAddress decoded = SmAddress.decode(peerAddress);
        SmPeer peer = peersById.get(decoded.id());
        if (peer == null) {
            SmConfig.checkRingCapacity(decoded.ringCapacity());
            peer = new SmPeer(this, decoded);
            peers.add(peer);
            peersById.put(decoded.id(), peer);
        }
        return peer;
    }

    public ExposureTable.Exposure publish(int slot, long serial) {
        return table.publish(slot, serial, this, new StalledPeerKiller(config.failureLimit()));
    }

    /** A peer may be unknown, since it can finish making its first window with this rank before this rank does. */
    @Override
    @SuppressWarnings("ForEachIterable") // an iterator would be allocated
    public PeerFile segmentOf(int pid, int fd, long nonce) {
        for (int index = 0; index < peers.size(); index++) {
            if (peers.get(index).address.id() == nonce) {
                return peers.get(index).segment;
            }
        }
        return find(new MemoryFile(pid, fd, nonce));
    }

    /** Adds a user, and returns false if the last one has already released the endpoint. Any thread may call this. */
    public synchronized boolean retain(AutoCloseable transport) {
        users.add(transport);
        return !closed;
    }

    /**
     * Removes a user, and may be repeated. The last one ends the segment, which peers take to mean that this rank has
     * stopped touching their memory.
     */
    public synchronized void release(AutoCloseable transport) {
        users.remove(transport);
        if (users.isEmpty() && !closed) {
            for (SmPeer peer : peers) {
                peer.close();
            }
            for (PeerFile file : passedFiles.values()) {
                file.close();
            }
            closed = true;
            Linux.unmap(segment.address, length);
            Linux.close(address.segment().fd());
        }
    }

    PeerFile find(MemoryFile name) {
        PeerFile passed = passedFiles.get(name.nonce());
        return passed == null ? new PeerFile(name) : passed;
    }
}
