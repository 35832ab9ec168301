package io.jmpi.runtime.wireup;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.select.Accelerators;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.Affinity;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.ofi.provider.LocalRank;
import io.jmpi.ofi.provider.Provider;
import io.jmpi.ofi.provider.Sysfs;
import io.jmpi.runtime.bootstrap.protocol.Interfaces;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** Opens a rank's endpoints of libfabric. */
final class EndpointFactory {
    private final Settings settings;
    private final EndpointConfig config;
    private final LocalRank localRank;
    private final SequencedMap<String, OfiException> leftOut = new LinkedHashMap<>();

    /** It changes only while the job forms, and names in the end the NICs that have opened. */
    private Affinity affinity;

    /** Null unless jmpi chooses among the NICs of EFA. */
    private @Nullable NicSelector selector;

    /**
     * Loads nothing yet.
     *
     * @param config for messages
     */
    EndpointFactory(Settings settings, EndpointConfig config) {
        this.settings = settings;
        this.config = config;
        this.affinity = config.affinity();
        this.localRank = affinity.localRank();
    }

    EndpointConfig config() {
        return config;
    }

    /**
     * Starts libfabric, and finds the rank's GPU and NICs. This comes before the rank opens any endpoint for a network.
     *
     * @return what the host's other ranks must hear before {@link #shareNics}, or null if the choice is already made
     */
    Modex.@Nullable NicClaim findNics() {
        Libfabric library = library();
        List<Accelerator> gpus = gpuMatters() ? Accelerators.ofProcess().gpus() : List.of();
        Accelerator own = ownAmong(gpus);
        affinity = affinity.withGpu(own != null && library.isBuiltFor(own.vendor()) ? own : null);
        List<String> working = library.efaNics(config.withAffinity(affinity));
        List<String> named = settings.get(Setting.OFI_NICS).orElse(List.of());
        if (!named.isEmpty()) {
            // Every NIC of EFA reaches every other. An interface may reach only the peer's in the same place.
            affinity = new Affinity(
                    localRank,
                    working.containsAll(named) ? localRank.rotate(named) : named,
                    Addresses.byInterface(Interfaces.ofThisHost(), config.address()),
                    affinity.gpu());
        }
        if (!named.isEmpty() || working.isEmpty()) {
            return null;
        }
        NicSelector found = NicSelector.onThisHost(working, gpus, own);
        selector = found;
        shareNics(List.of(), List.of());
        return localRank.ranks() > 1 && working.size() > 1 ? found.claim() : null;
    }

    /** As {@link NicSelector#choose}. */
    void shareNics(List<Modex.NicClaim> before, List<Modex.NicClaim> after) {
        if (selector != null) {
            affinity = affinity.withNics(selector.choose(before, after));
        }
    }

    /** Checks that libfabric works as the user has asked, for a rank that needs no network. */
    void checkOpens() {
        findNics();
        if (selector != null) {
            affinity = affinity.withNics(selector.substitutes(localRank).subList(0, 1));
        }
        openForMessages().forEach(Endpoint::close);
    }

    /** A NIC that jmpi has chosen is left out if it fails, as long as any NIC of the host opens. */
    List<Endpoint> openForMessages() {
        Libfabric library = library();
        if (selector == null) {
            return library.openAll(config.withAffinity(affinity));
        }
        SequencedMap<String, Endpoint> opened = new LinkedHashMap<>();
        try {
            affinity.nics().forEach(nic -> tryOpen(library, affinity, nic, opened));
            for (String nic : selector.substitutes(localRank)) {
                if (opened.isEmpty()) {
                    tryOpen(library, affinity.withNics(List.of(nic)), nic, opened);
                }
            }
        } catch (RuntimeException | Error e) {
            opened.values().forEach(Endpoint::close);
            throw e;
        }
        if (opened.isEmpty()) {
            throw leftOut.firstEntry().getValue();
        }
        affinity = affinity.withNics(new ArrayList<>(opened.keySet()));
        return List.copyOf(opened.values());
    }

    /** The NICs that {@link #openForMessages} has left out, each with its failure. */
    SequencedMap<String, OfiException> leftOut() {
        return leftOut;
    }

    /** On the NICs of {@link #openForMessages}, in the same order. */
    List<Endpoint> openForRma() {
        return library().openAll(config.withAffinity(affinity).withPurpose(EndpointConfig.Purpose.RMA));
    }

    Duration connectLimit() {
        return Duration.ofSeconds(settings.valueOf(Setting.OFI_CONNECT_SECONDS));
    }

    Libfabric library() {
        Libfabric.limitDevicesTo(Accelerators.ofProcess().allowed());
        return Libfabric.load(settings.get(Setting.LIBFABRIC).orElse(null));
    }

    private void tryOpen(Libfabric library, Affinity among, String nic, Map<String, Endpoint> opened) {
        try {
            opened.put(nic, library.open(config.withAffinity(among), nic));
            leftOut.remove(nic);
        } catch (OfiException e) {
            leftOut.put(nic, e);
        }
    }

    /** The shm provider calls CUDA as it opens, and EFA as libfabric starts, whichever provider is wanted. */
    private boolean gpuMatters() {
        return config.deviceMemory()
                && (Provider.SHM.equals(config.provider())
                        || !Sysfs.ofProcess().efaNics().isEmpty());
    }

    /** A program usually takes its GPU after it has joined, and by its place on the host. */
    private @Nullable Accelerator ownAmong(List<Accelerator> gpus) {
        if (gpus.isEmpty()) {
            return null;
        }
        Accelerator current = Accelerators.ofProcess().current();
        return current != null ? current : gpus.get(localRank.index() % gpus.size());
    }
}
