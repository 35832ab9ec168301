package io.jmpi.runtime.window;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaBtl;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.btl.rma.RmaRegistration;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.wireup.RmaTransports;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A rank's one-sided transports, and its peers on them. Used under the engine's lock. */
final class Transports {
    private final RmaTransports choice;
    private final RmaBtl sharedMemory;
    private final @Nullable RmaBtl fabric;
    private final Map<Integer, RmaPeer> sharedMemoryPeers = new HashMap<>();
    private final Map<Integer, RmaPeer> fabricPeers = new HashMap<>();

    Transports(RmaTransports choice) {
        this.choice = choice;
        this.sharedMemory = choice.openSharedMemory();
        this.fabric = choice.tryOpenFabric();
    }

    boolean hasFabric() {
        return fabric != null;
    }

    WindowInfo infoFor(long window, int datatype, RegionInfo region) {
        return new WindowInfo(
                window, datatype, sharedMemory.address(), fabric == null ? AmHeader.NO_DATA : fabric.address(), region);
    }

    /** Connects to a rank, unless an earlier window has done so. */
    void connect(int rank, WindowInfo info) {
        sharedMemoryPeers.computeIfAbsent(rank, _ -> sharedMemory.connect(info.sharedMemory()));
        RmaBtl open = fabric;
        if (open != null && choice.isRemote(rank) && info.fabric().length > 0) {
            fabricPeers.computeIfAbsent(rank, _ -> open.connect(info.fabric()));
        }
    }

    /**
     * Opens memory to the peers. That of a shared window is for this host alone. A mapped file is left to active
     * messages, since a transport would crash if the file were cut short.
     */
    LocalRegion expose(long address, BufferRef bytes, boolean shared) {
        long length = bytes.byteSize;
        BufferRange span = length == 0 || bytes.memory.isMappedFile() ? null : bytes.memory.range();
        RmaRegistration inHost = span == null ? null : sharedMemory.expose(span, bytes.offset, length);
        RmaRegistration onFabric =
                span == null || fabric == null || shared ? null : fabric.expose(span, bytes.offset, length);
        return new LocalRegion(address, bytes, inHost, onFabric, shared);
    }

    /**
     * Finds the transport that reaches a peer's region. Over {@code tcp} there is none.
     *
     * <p>All updates of a region must be atomic against each other. A provider makes its updates while the target
     * polls, so they cannot overlap those of active messages, or the target's own. Another process's atomics could. So
     * where a region is open to the fabric, the other ranks of its host send their updates as active messages.
     */
    RemoteRegion attach(int rank, RegionInfo info, boolean shared, boolean own) {
        boolean remote = choice.isRemote(rank) && !shared;
        RmaPeer peer = (remote ? fabricPeers : sharedMemoryPeers).get(rank);
        byte[] descriptor = remote ? info.fabric() : info.sharedMemory();
        RemoteMemory memory = peer == null || descriptor.length == 0 ? null : peer.attach(descriptor);
        return new RemoteRegion(info, memory, remote || own || info.fabric().length == 0);
    }

    int poll() {
        return fabric == null ? 0 : fabric.poll();
    }

    /** Whether a rank that has failed is known to run no more. That can only be told on its own host. */
    boolean hasEnded(int rank) {
        RmaPeer peer = sharedMemoryPeers.get(rank);
        return peer != null && peer.hasEnded();
    }

    /** Returns whether that rank can no longer touch this rank's memory. It never waits, so repeat it until then. */
    boolean tryDisconnect(int rank, String cause, boolean hasClosed) {
        boolean out = true;
        for (Map<Integer, RmaPeer> peers : List.of(sharedMemoryPeers, fabricPeers)) {
            RmaPeer peer = peers.get(rank);
            out &= peer == null || peer.tryDisconnect(cause, hasClosed);
        }
        return out;
    }

    boolean tryCutOff() {
        boolean out = sharedMemory.tryCutOff();
        return (fabric == null || fabric.tryCutOff()) && out;
    }

    void close() {
        sharedMemory.close();
        if (fabric != null) {
            fabric.close();
        }
    }
}
