package io.jmpi.runtime.rank;

import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.EndpointConfig;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.OfiException;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import org.jspecify.annotations.Nullable;

/**
 * Opens a rank's endpoints of libfabric, all on one card.
 *
 * @param config for messages
 */
record Fabrics(Settings settings, EndpointConfig config) {
    private static final String IPC_PROVIDER = "shm";

    Endpoint openForMessages() {
        return library().open(config);
    }

    Endpoint openForRma() {
        return library().open(config.withPurpose(EndpointConfig.Purpose.RMA));
    }

    /** Returns null where there is no accelerator, or no provider to take its memory from process to process. */
    @Nullable
    Endpoint tryOpenForIpc() {
        if (!config.deviceMemory()) {
            return null;
        }
        try {
            return library().open(config.withProvider(IPC_PROVIDER));
        } catch (OfiException e) {
            // No warning, since most jobs on such a host never send from a device. jmpi info tells.
            System.getLogger("io.jmpi.ofi")
                    .log(System.Logger.Level.DEBUG, "Device memory is staged within this host: " + e.getMessage());
            return null;
        }
    }

    private Libfabric library() {
        return Libfabric.load(settings.get(Setting.LIBFABRIC).orElse(null));
    }
}
