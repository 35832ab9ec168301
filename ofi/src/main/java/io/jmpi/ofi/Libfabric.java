package io.jmpi.ofi;

import io.jmpi.accelerator.Vendor;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.abi.SignalAndEnvGuard;
import io.jmpi.ofi.mr.HmemRuntime;
import io.jmpi.ofi.provider.Affinity;
import io.jmpi.ofi.provider.EfaDiagnosis;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.ofi.provider.FiInfo;
import io.jmpi.ofi.provider.FiInfoList;
import io.jmpi.ofi.provider.Provider;
import io.jmpi.ofi.provider.ProviderChoice;
import io.jmpi.sys.NonBlocking;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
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
     * @param path the library's file. Null takes a libfabric that the process already holds, or else the first in
     *     {@code LD_LIBRARY_PATH}, in {@code /opt/amazon/efa} and among the system's libraries
     * @throws OfiException if the file is missing, is not libfabric or is too old
     */
    public static Libfabric load(@Nullable String path) {
        Library library = Library.open(path);
        HmemRuntime.provideCuda(library.path());
        return LOADED.computeIfAbsent(library.path(), _ -> new Libfabric(library));
    }

    /**
     * Keeps libfabric from starting the drivers of other vendors, unless the user has set {@code FI_HMEM}. That holds
     * for the whole process, and only if it comes before the first query. libfabric 1.17 does not heed it.
     */
    public static void limitDevicesTo(Set<Vendor> vendors) {
        if (vendors.size() < Vendor.values().length) {
            String others = vendors.stream()
                    .map(vendor -> ";" + HmemRuntime.keyword(vendor))
                    .sorted()
                    .collect(Collectors.joining());
            SignalAndEnvGuard.setDefault("FI_HMEM", "system" + others);
        }
    }

    /** The major and minor version, such as {@code 1.17}. */
    public String version() {
        return library.version();
    }

    /** The library's file, with links resolved. */
    public String path() {
        return library.path().toString();
    }

    /** Whether the library has code that calls this vendor's. This does not start it. */
    public boolean isBuiltFor(Vendor vendor) {
        return HmemRuntime.nameIn(library.path(), vendor) != null;
    }

    /** The providers that meet our needs, best first. Those that must be asked for by name are left out. */
    public List<Provider> providers() {
        return ProviderChoice.list(library);
    }

    /** The names of the NICs whose link is up, by PCI address, if the provider to use is EFA. Otherwise none. */
    public List<String> efaNics(EndpointConfig config) {
        return query(config, ProviderChoice::efaNics);
    }

    /** The cause and the cure, for a library that offers none of these EFA NICs of the kernel's. */
    public String whyNotOffered(List<String> efaNics) {
        return EfaDiagnosis.whyNotOffered(library, efaNics);
    }

    /**
     * Opens an endpoint on each of a rank's NICs, in the order of its {@link Affinity}. The first is the one for short
     * messages.
     *
     * @throws OfiException if the provider is unavailable, or any NIC is unknown or fails. Then none is left open
     */
    public List<Endpoint> openAll(EndpointConfig config) {
        List<String> nics = config.affinity().nics();
        if (nics.isEmpty()) {
            return List.of(open(config));
        }
        requireOneProvider(config, nics);
        List<Endpoint> endpoints = new ArrayList<>();
        try {
            nics.forEach(nic -> endpoints.add(open(config, nic)));
            return List.copyOf(endpoints);
        } catch (RuntimeException | Error e) {
            endpoints.forEach(Endpoint::close);
            throw e;
        }
    }

    /**
     * Opens an endpoint on a rank's first NIC.
     *
     * @throws OfiException if the provider is unavailable or fails
     */
    public Endpoint open(EndpointConfig config) {
        List<String> nics = config.affinity().nics();
        return nics.isEmpty()
                ? query(config, choice -> Endpoint.open(library, choice.choose(null), config))
                : open(config, nics.getFirst());
    }

    /**
     * Opens an endpoint on one of a rank's NICs.
     *
     * @throws OfiException if the NIC is unknown or fails
     */
    public Endpoint open(EndpointConfig config, String nic) {
        return query(config, choice -> {
            FiInfo info = choice.choose(nic);
            try {
                return Endpoint.open(library, info, config);
            } catch (OfiException e) {
                throw new OfiException("NIC " + nic + " does not open: " + e.getMessage(), e);
            }
        });
    }

    private void requireOneProvider(EndpointConfig config, List<String> nics) {
        Map<String, String> firstByStack = new LinkedHashMap<>();
        for (String nic : nics) {
            firstByStack.putIfAbsent(query(config, choice -> choice.choose(nic).stack()), nic);
        }
        if (firstByStack.size() > 1) {
            throw new OfiException("The NICs " + String.join(" and ", firstByStack.values()) + " need the providers "
                    + String.join(" and ", firstByStack.keySet()) + ". Name NICs of one provider");
        }
    }

    private <T> T query(EndpointConfig config, Function<ProviderChoice, T> step) {
        assert NonBlocking.mayBlock("opening an endpoint");
        // In 1.17 a query that EFA cannot meet frees what an endpoint that is being opened still needs.
        return GpuContext.call(config.affinity().gpu(), () -> {
            synchronized (SignalAndEnvGuard.LOCK) {
                try (FiInfoList infos = new FiInfoList(library)) {
                    return step.apply(new ProviderChoice(infos, config));
                }
            }
        });
    }
}
