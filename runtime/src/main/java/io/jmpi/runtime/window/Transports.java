package io.jmpi.runtime.window;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaBtl;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.btl.rma.RmaRegistration;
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

    WindowInfo card(long window, int datatype, RegionInfo region) {
        return new WindowInfo(
                window, datatype, sharedMemory.address(), fabric == null ? AmHeader.NO_DATA : fabric.address(), region);
    }

    /** Introduces a rank, unless an earlier window has. */
    void meet(int rank, WindowInfo card) {
        sharedMemoryPeers.computeIfAbsent(rank, _ -> sharedMemory.connect(card.sharedMemory()));
        RmaBtl open = fabric;
        if (open != null && choice.isRemote(rank) && card.fabric().length > 0) {
            fabricPeers.computeIfAbsent(rank, _ -> open.connect(card.fabric()));
        }
    }

    /**
     * Opens memory to the peers. That of a shared window is for this host alone. A mapped file is left to the agent,
     * since a transport would crash if the file were cut short.
     */
    LocalRegion expose(long address, Bytes bytes, long length, boolean shared) {
        BufferRange span = length == 0 || bytes.memory().isMappedFile()
                ? null
                : bytes.memory().span();
        RmaRegistration inHost = span == null ? null : sharedMemory.expose(span, bytes.offset(), length);
        RmaRegistration onFabric =
                span == null || fabric == null || shared ? null : fabric.expose(span, bytes.offset(), length);
        return new LocalRegion(address, bytes, length, inHost, onFabric, shared);
    }

    /**
     * Finds the way to a peer's region. Over {@code tcp} there is none, which leaves every access to the agent.
     *
     * <p>All updates of a region must be atomic against each other. A provider's are made while the target polls, as
     * are its agent's and its own, but another process's can fall in between. So where a region is open to the fabric,
     * the other ranks of its host leave their updates to the agent.
     */
    RemoteRegion attach(int rank, RegionInfo card, boolean shared, boolean own) {
        boolean remote = choice.isRemote(rank) && !shared;
        RmaPeer peer = (remote ? fabricPeers : sharedMemoryPeers).get(rank);
        byte[] descriptor = remote ? card.fabric() : card.sharedMemory();
        RemoteMemory memory = peer == null || descriptor.length == 0 ? null : peer.attach(descriptor);
        return new RemoteRegion(card, memory, remote || own || card.fabric().length == 0);
    }

    int poll() {
        return fabric == null ? 0 : fabric.poll();
    }

    /** Whether a rank that has failed is known to run no more. That can only be told on its own host. */
    boolean hasEnded(int rank) {
        RmaPeer peer = sharedMemoryPeers.get(rank);
        return peer != null && peer.hasEnded();
    }

    void disconnect(int rank, String cause, boolean hasClosed) {
        for (Map<Integer, RmaPeer> peers : List.of(sharedMemoryPeers, fabricPeers)) {
            RmaPeer peer = peers.get(rank);
            if (peer != null) {
                peer.disconnect(cause, hasClosed);
            }
        }
    }

    void close() {
        sharedMemory.close();
        if (fabric != null) {
            fabric.close();
        }
    }
}
