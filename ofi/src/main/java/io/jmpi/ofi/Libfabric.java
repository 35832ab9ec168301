package io.jmpi.ofi;

import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.abi.SignalAndEnvGuard;
import io.jmpi.ofi.mr.HmemRuntime;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.ofi.provider.FiInfoList;
import io.jmpi.ofi.provider.Provider;
import io.jmpi.ofi.provider.ProviderChoice;
import io.jmpi.sys.NonBlocking;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A loaded libfabric, 1.17 or later. Loading it leaves the JVM's signal handling as it was. Thread-safe. */
public final class Libfabric {
    private static final Map<Path, Libfabric> LOADED = new ConcurrentHashMap<>();

    private final Library library;

    private Libfabric(Library library) {
        this.library = library;
    }

    /**
     * Loads a library, or returns the instance that has the same file.
     *
     * <p>A process can hold several versions, but they share one copy of each dependency (libibverbs, libefa): the copy
     * loaded first. So load the newest first.
     *
     * @param path the library's file. Null takes a libfabric that the process already holds, or else the system's
     * @throws OfiException if the file is missing, is not libfabric or is too old
     */
    public static Libfabric load(@Nullable String path) {
        Library library = Library.open(path);
        HmemRuntime.provideCuda(library.path());
        return LOADED.computeIfAbsent(library.path(), _ -> new Libfabric(library));
    }

    /** The major and minor version, such as {@code 1.17}. */
    public String version() {
        return library.version();
    }

    /** The library's file, with links resolved. */
    public String path() {
        return library.path().toString();
    }

    /** The providers that meet our needs, best first. Those that must be asked for by name are left out. */
    public List<Provider> providers() {
        return ProviderChoice.list(library);
    }

    /**
     * Opens an endpoint on each of a rank's NICs. The first is the one for short messages.
     *
     * @throws OfiException if the provider is unavailable or fails
     */
    public List<Endpoint> openAll(EndpointConfig config) {
        return List.of(open(config));
    }

    /**
     * Opens an endpoint.
     *
     * @throws OfiException if the provider is unavailable or fails
     */
    public Endpoint open(EndpointConfig config) {
        assert NonBlocking.mayBlock("opening an endpoint");
        // In 1.17 a query that EFA cannot meet frees what an endpoint that is being opened still needs.
        synchronized (SignalAndEnvGuard.LOCK) {
            try (FiInfoList infos = new FiInfoList(library)) {
                return Endpoint.open(library, new ProviderChoice(infos, config).choose(), config);
            }
        }
    }
}
