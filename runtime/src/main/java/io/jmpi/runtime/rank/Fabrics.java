package io.jmpi.runtime.rank;

import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.EndpointConfig;
import io.jmpi.ofi.Libfabric;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;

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

    Endpoint openForIpc() {
        return library().open(config.withProvider(IPC_PROVIDER));
    }

    private Libfabric library() {
        return Libfabric.load(settings.get(Setting.LIBFABRIC).orElse(null));
    }
}
