package io.jmpi.mtl.ofi;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.btl.Channel;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.btl.sm.SmChannel;
import io.jmpi.mtl.Peer;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.ofi.Endpoint;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A rank's endpoint of the shm provider, which all its instances of {@link DeviceIpcRndv} share. It opens with the
 * first payload that needs it, and in that device's context. Opening it loads libfabric, and gives the process a
 * context on the current device, or else on device 0.
 */
public final class IpcEndpoint implements RendezvousProtocol.Factory {
    private final Supplier<Endpoint> opener;
    private @Nullable FutureTask<OfiBtl> opening;
    private boolean warned;

    public IpcEndpoint(Supplier<Endpoint> opener) {
        this.opener = opener;
    }

    @Override
    public @Nullable RendezvousProtocol create(Peer peer, Channel channel) {
        return channel instanceof SmChannel ? new DeviceIpcRndv(peer, this) : null;
    }

    @Override
    public boolean tryClose() {
        if (opening != null && !opening.isDone()) {
            return false;
        }
        OfiBtl btl = btl();
        if (btl != null && !btl.tryCutOff()) {
            return false;
        }
        if (btl != null) {
            btl.close();
        }
        opening = null;
        return true;
    }

    /** Starts to open the endpoint on a thread of its own, and returns whether that is still under way. */
    boolean isOpening(Accelerator device) {
        if (opening == null) {
            opening = new FutureTask<>(() -> openIn(device));
            Thread.ofPlatform().name("jmpi-open-ipc").daemon().start(opening);
        }
        if (opening.state() == FutureTask.State.FAILED) {
            warnOnce(device, opening.exceptionNow().getMessage());
        }
        return !opening.isDone();
    }

    /** Returns null unless the endpoint is open. */
    @Nullable
    OfiBtl btl() {
        return opening != null && opening.state() == FutureTask.State.SUCCESS ? opening.resultNow() : null;
    }

    /** Says why payloads are staged. */
    void warnOnce(Accelerator device, @Nullable String reason) {
        if (!warned) {
            warned = true;
            System.getLogger("io.jmpi.ofi")
                    .log(
                            System.Logger.Level.WARNING,
                            device.vendor().ifaceName() + ": memory of " + device
                                    + " does not go from device to device within this host, so it goes by"
                                    + " staging through host memory. The reason: " + reason);
        }
    }

    int poll() {
        OfiBtl btl = btl();
        return btl == null ? 0 : btl.poll();
    }

    private OfiBtl openIn(Accelerator device) {
        device.enterContext();
        try {
            return OfiBtl.forIpc(opener.get());
        } finally {
            device.leaveContext();
        }
    }
}
