package io.jmpi.mtl.ipc;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.btl.sm.SmChannel;
import io.jmpi.btl.sm.SmPeer;
import io.jmpi.mtl.Peer;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The sharing of device memory between a rank and one peer on its host: what the driver has refused between the two,
 * and the frames by which each has the other close memory that is going. Thread-safe, unless a method says otherwise.
 */
final class PeerLink {
    static final int NAME_BYTES = 2 * Long.BYTES;

    private final RankSharing sharing;
    private final Peer peer;
    private final SmChannel channel;
    private final Set<Way> workingWays = ConcurrentHashMap.newKeySet();

    /** Ways, and the names of single exports on a way that has worked for others. */
    private final Set<Object> refused = ConcurrentHashMap.newKeySet();

    /** The exports that the peer has been asked to close. The rank's lock guards it. */
    private final Map<IpcKey.Name, CompletableFuture<@Nullable Void>> closing = new HashMap<>();

    private volatile @Nullable Boolean inThisProcess;
    private volatile boolean used;
    private volatile boolean closed;

    /** All that decides whether a host lets a device open a peer's memory. */
    private record Way(Accelerator reader, int ownersOrdinal, IpcKey.Kind kind) {
        Way(Accelerator reader, IpcKey key) {
            this(reader, key.ordinal(), key.kind());
        }
    }

    PeerLink(RankSharing sharing, Peer peer, SmChannel channel) {
        this.sharing = sharing;
        this.peer = peer;
        this.channel = channel;
    }

    IpcBounds bounds() {
        return sharing.bounds;
    }

    /** The id of the peer's shared-memory address. */
    long peersId() {
        return channel.peersAddress().id();
    }

    boolean isInThisProcess() {
        Boolean known = inThisProcess;
        if (known == null) {
            known = channel.peersAddress().segment().isOfThisProcess();
            inThisProcess = known;
        }
        return known;
    }

    /** Comes before a cache takes note of this link. Returns false if the link is closed. */
    boolean use() {
        used = true;
        return !closed;
    }

    boolean isUsed() {
        return used;
    }

    boolean hasRefused(IpcKey key, Accelerator reader) {
        return !refused.isEmpty() && (refused.contains(new Way(reader, key)) || refused.contains(key.name()));
    }

    void onOpened(IpcKey key, Accelerator reader) {
        workingWays.add(new Way(reader, key));
    }

    void onRefused(IpcKey key, Accelerator reader) {
        Way way = new Way(reader, key);
        refused.add(workingWays.contains(way) ? key.name() : way);
    }

    boolean hasPeerEnded() {
        try (var _ = sharing.engine().hold()) {
            SmPeer remote = peer.isConnected() ? channel.memory() : null;
            return remote == null || remote.hasEnded();
        }
    }

    void poll() {
        sharing.engine().poll();
    }

    /** The result completes once the peer has closed an export, or is gone. The caller holds no rank's lock. */
    CompletableFuture<?> askToClose(IpcKey.Name name) {
        try (var _ = sharing.engine().hold()) {
            CompletableFuture<@Nullable Void> answered = new CompletableFuture<>();
            if (peer.isConnected()) {
                closing.put(name, answered);
                send(IpcRndv.CLOSE, name);
            } else {
                answered.complete(null);
            }
            return answered;
        }
    }

    /** Needs the rank's lock. */
    void onAskedToClose(byte[] encodedName) {
        IpcKey.Name name = decode(encodedName);
        refused.remove(name);
        var _ = OpenedHandles.OF_PROCESS.forget(name).thenRun(() -> {
            try (var _ = sharing.engine().hold()) {
                send(IpcRndv.CLOSED, name);
            }
        });
    }

    /** Needs the rank's lock. */
    void onClosedByPeer(byte[] encodedName) {
        CompletableFuture<@Nullable Void> answered = closing.remove(decode(encodedName));
        if (answered != null) {
            answered.complete(null);
        }
    }

    /** Ends the sharing, and returns whether there has been any. It may be repeated. Needs the rank's lock. */
    boolean close() {
        closed = true;
        if (used) {
            closing.values().forEach(answered -> answered.complete(null));
            closing.clear();
            Exports.OF_PROCESS.onClosed(this);
            OpenedHandles.OF_PROCESS.onClosed(this);
        }
        return used;
    }

    private void send(int type, IpcKey.Name name) {
        ByteBuffer out = ByteBuffer.allocate(NAME_BYTES);
        peer.sendBytes(
                type, 0, out.putLong(name.process()).putLong(name.serial()).array());
    }

    private static IpcKey.Name decode(byte[] name) {
        ByteBuffer in = ByteBuffer.wrap(name);
        return new IpcKey.Name(in.getLong(), in.getLong());
    }
}
