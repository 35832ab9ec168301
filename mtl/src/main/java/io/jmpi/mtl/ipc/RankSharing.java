package io.jmpi.mtl.ipc;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.btl.Channel;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.sm.SmChannel;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.sys.FallbackLog;
import io.jmpi.sys.SystemException;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One rank's part in the sharing of device memory. It makes each peer's {@link IpcRndv}, and gives the warnings. */
public final class RankSharing implements DeviceSharing, RendezvousProtocol.Factory {
    /** How long a closing rank waits for its handles to be closed, and for the readers in its own process. */
    private static final long SETTLING_NANOS = TimeUnit.SECONDS.toNanos(2);

    final IpcBounds bounds;

    private final int rank;
    private final long id;
    private final FallbackLog fallbacks;

    /** By the peers' ids. It changes only while the job forms. */
    private final @Nullable PeerLink[] links;

    private @Nullable Engine engine;
    private boolean closing;
    private long closingSince;

    /**
     * Calls no driver.
     *
     * @param id that of the rank's shared-memory address
     * @param bounds how much of other processes' memory this one keeps open
     */
    public RankSharing(int rank, int jobSize, long id, IpcBounds bounds, FallbackLog fallbacks) {
        this.rank = rank;
        this.id = id;
        this.bounds = bounds;
        this.fallbacks = fallbacks;
        this.links = new PeerLink[jobSize];
    }

    /** Names the engine that has this among its protocols, before any peer is added. */
    public void serve(Engine served) {
        engine = served;
    }

    @Override
    public @Nullable RendezvousProtocol create(Peer peer, Channel channel) {
        if (!(channel instanceof SmChannel shared)) {
            return null;
        }
        PeerLink link = new PeerLink(this, peer, shared);
        links[peer.id()] = link;
        return new IpcRndv(peer, shared, this, link);
    }

    @Override
    public byte @Nullable [] export(Memory memory, long offset, long length, int[] peers) {
        if (!canShare(memory) || length == 0) {
            return null;
        }
        long address = Objects.requireNonNull(memory.range()).address() + offset;
        Export export = export(memory.location().requireDevice(), address, length);
        if (export == null) {
            return null;
        }
        for (int peer : peers) {
            PeerLink link = links[peer];
            if (peer != rank && (link == null || !share(export, link))) {
                return null;
            }
        }
        return export.keyAt(address);
    }

    @Override
    public @Nullable Mapping open(int peer, byte[] key, Accelerator reader) {
        PeerLink link = links[peer];
        return link == null ? null : open(link, IpcKey.decode(key), reader);
    }

    /** After a failure, a peer that has stood still could make this wait for nothing. */
    @Override
    public void withdraw() {
        Set<PeerLink> used = new HashSet<>();
        for (PeerLink link : links) {
            if (link != null && link.isUsed()) {
                used.add(link);
            }
        }
        if (!used.isEmpty() && engine().isHealthy()) {
            Exports.OF_PROCESS.withdrawFrom(used);
        }
    }

    @Override
    public boolean tryClose() {
        boolean used = false;
        for (PeerLink link : links) {
            used |= link != null && link.close();
        }
        if (!closing) {
            closing = true;
            closingSince = System.nanoTime();
        }
        return !used || OpenedHandles.OF_PROCESS.trySettle(id) || System.nanoTime() - closingSince > SETTLING_NANOS;
    }

    Engine engine() {
        return Objects.requireNonNull(engine);
    }

    /** IPC is undefined for unified memory. */
    static boolean canShare(Memory memory) {
        if (memory.location().kind() != MemoryType.DEVICE_ONLY
                || memory.location().requireDevice().ipc() == null) {
            return false;
        }
        BufferRange range = memory.range();
        return range != null && (range.isOwned() || memory.isAlive());
    }

    /** Returns null if the driver does not know the allocation. */
    @Nullable
    Export export(Accelerator device, long address, long length) {
        try {
            return Exports.OF_PROCESS.export(device, address, length);
        } catch (AcceleratorException refusal) {
            warnOfExport(device, String.valueOf(refusal.getMessage()));
            return null;
        }
    }

    /** Returns whether the peer may be given the export's key. It never blocks. */
    boolean share(Export export, PeerLink link) {
        if (!Exports.OF_PROCESS.share(export, link)) {
            return false;
        }
        boolean reaches = export.kind != IpcKey.Kind.ADDRESS || link.isInThisProcess();
        if (!reaches) {
            warnOfExport(export.device, export.refusal);
        }
        return reaches;
    }

    @Nullable
    Mapping open(PeerLink link, IpcKey key, Accelerator reader) {
        OpenedHandles handles = OpenedHandles.OF_PROCESS;
        Mapping mapping = handles.find(link, key, reader);
        if (mapping != null || key.iface() != reader.vendor().iface() || link.hasRefused(key, reader)) {
            return mapping;
        }
        try {
            mapping = handles.open(link, key, reader);
            if (mapping != null) {
                link.onOpened(key, reader);
            }
            return mapping;
        } catch (AcceleratorException | SystemException refusal) {
            if (!handles.isGone(link, key) && !link.hasPeerEnded()) {
                link.onRefused(key, reader);
                warnOfOpening(key, reader, refusal);
            }
            return null;
        }
    }

    private void warnOfOpening(IpcKey key, Accelerator reader, RuntimeException refusal) {
        Export own =
                key.isOfThisProcess() ? Exports.OF_PROCESS.withSerial(key.name().serial()) : null;
        if (own != null && own.kind == IpcKey.Kind.ADDRESS) {
            warnOfExport(own.device, own.refusal);
            return;
        }
        String cure = refusal instanceof SystemException
                ? "The descriptors of VMM memory go over a Unix socket, so give the ranks one network namespace"
                : key.isOfThisProcess()
                        ? "Give the ranks GPUs that have peer access to each other"
                        : "Let every rank see all the GPUs of its host, and check that they have peer access to each"
                                + " other. In containers, the ranks also need the same IPC namespace and /dev/shm";
        warn(reader + " cannot read the memory of a peer on its host", refusal.getMessage() + ". " + cure);
    }

    private void warnOfExport(Accelerator device, String reason) {
        warn("Some memory of " + device + " cannot be shared within its host", reason);
    }

    private void warn(String what, String reason) {
        fallbacks.warnOfDevice(
                "IPC: " + reason, what + ", so it goes by staging through host memory. The reason: " + reason);
    }
}
