package io.jmpi.mtl.ofi;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.ofi.Endpoint;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A rank's endpoint of the shm provider, for payloads between the devices of one host. It opens with the first such
 * payload and in that device's context: opening it loads libfabric, and gives the process a context on the current
 * device, or else on device 0.
 */
public final class IpcEndpoint {
    private final @Nullable Supplier<Endpoint> opener;
    private @Nullable OfiBtl btl;
    private boolean tried;
    private boolean told;

    public IpcEndpoint(@Nullable Supplier<Endpoint> opener) {
        this.opener = opener;
    }

    public boolean isAllowed() {
        return opener != null;
    }

    /** Returns null if there is no such endpoint. */
    @Nullable
    OfiBtl open(Accelerator device) {
        if (!tried && opener != null) {
            tried = true;
            try {
                btl = OfiBtl.forIpc(openIn(device, opener));
            } catch (CompletionException e) {
                giveUp(device, Objects.requireNonNullElse(e.getCause(), e).getMessage());
            }
        }
        return btl;
    }

    /** Says once why payloads are staged. */
    void giveUp(Accelerator device, @Nullable String reason) {
        if (!told) {
            told = true;
            System.getLogger("io.jmpi.ofi")
                    .log(
                            System.Logger.Level.WARNING,
                            device.vendor().ifaceName() + ": memory of " + device
                                    + " does not go from device to device within this host, so it goes by"
                                    + " staging through host memory. The reason: "
                                    + reason);
        }
    }

    int poll() {
        return btl == null ? 0 : btl.poll();
    }

    public void close() {
        tried = true;
        if (btl != null) {
            btl.close();
        }
    }

    /** On a thread of its own, since a virtual one could lose the context while it waits for a lock. */
    private static Endpoint openIn(Accelerator device, Supplier<Endpoint> opener) {
        return CompletableFuture.supplyAsync(
                        () -> {
                            device.enterContext();
                            try {
                                return opener.get();
                            } finally {
                                device.leaveContext();
                            }
                        },
                        task -> Thread.ofPlatform()
                                .name("jmpi-open-ipc")
                                .daemon()
                                .start(task))
                .join();
    }
}
