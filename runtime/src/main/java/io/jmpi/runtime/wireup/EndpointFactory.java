package io.jmpi.runtime.wireup;

import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.time.Duration;
import java.util.List;

/**
 * Opens a rank's endpoints of libfabric.
 *
 * @param config for messages
 */
record EndpointFactory(Settings settings, EndpointConfig config) {
    private static final String IPC_PROVIDER = "shm";

    List<Endpoint> openForMessages() {
        return library().openAll(config);
    }

    List<Endpoint> openForRma() {
        return library().openAll(config.withPurpose(EndpointConfig.Purpose.RMA));
    }

    /**
     * Whether payloads between the devices of one host may take the shm provider. A peer that is killed while it holds
     * one of that provider's locks hangs the others, so a rank that must outlive its peers takes it only on request.
     */
    boolean allowsIpc() {
        return config.deviceMemory()
                && settings.get(Setting.TRANSPORT)
                        .map(named -> named.contains("ofi"))
                        .orElse(!config.outlivesPeers());
    }

    Endpoint openForIpc() {
        return library().open(config.withProvider(IPC_PROVIDER).withAffinity(io.jmpi.ofi.provider.Affinity.NONE));
    }

    Duration connectLimit() {
        return Duration.ofSeconds(settings.get(Setting.OFI_CONNECT_SECONDS).orElse(60L));
    }

    private Libfabric library() {
        return Libfabric.load(settings.get(Setting.LIBFABRIC).orElse(null));
    }
}
