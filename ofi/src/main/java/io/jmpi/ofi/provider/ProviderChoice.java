package io.jmpi.ofi.provider;

import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.EndpointConfig.Purpose;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides which of the library's fi_info entries an endpoint is opened on. */
public final class ProviderChoice {
    /**
     * Best first. Any other must be named: sockets and udp are slow, psm3 runs on any Ethernet NIC as if it were fast
     * hardware, and the rest are layers or experiments.
     */
    private static final List<String> PREFERRED =
            List.of("efa", "cxi", "verbs;ofi_rxm", "opx", "psm2", "tcp", "tcp;ofi_rxm", "shm");

    private static final Set<String> ON_IP_SOCKETS = Set.of("tcp", "net", "sockets", "udp");
    private static final String LOOPBACK = "127.0.0.1";

    private final FiInfoList infos;
    private final EndpointConfig config;
    private @Nullable String localAddress;

    public ProviderChoice(FiInfoList infos, EndpointConfig config) {
        this.infos = infos;
        this.config = config;
    }

    public static List<Provider> list(Library library) {
        try (FiInfoList infos = new FiInfoList(library)) {
            return candidates(infos.query(Hints.MESSAGES, null, null), null).stream()
                    .map(FiInfo::provider)
                    .distinct()
                    .toList();
        }
    }

    /** The names of the NICs whose link is up, if the provider to use is EFA. Otherwise there are none. */
    public List<String> efaNics() {
        List<FiInfo> candidates = candidates(infos.query(Hints.MESSAGES, config.provider(), null), config.provider());
        if (candidates.isEmpty() || !candidates.getFirst().name().equals(Provider.EFA)) {
            return List.of();
        }
        return working(candidates).stream().map(info -> info.provider().nic()).toList();
    }

    /**
     * The NIC is the one that messages would take, whatever else is asked of it.
     *
     * @param nic its name, or null for the best
     */
    public FiInfo choose(@Nullable String nic) {
        FiInfo forMessages = nic == null ? unnamed() : named(nic);
        // More is asked only of that NIC. Otherwise a poor provider that has it all would win over a good one.
        return config.purpose() == Purpose.RMA ? withRma(forMessages) : forMessages(forMessages);
    }

    private FiInfo unnamed() {
        FiInfo best = best(config.provider());
        localAddress = localAddressFor(best);
        return localAddress == null ? best : best(best.stack());
    }

    /** Where no provider was named, the NIC decides: a network interface means tcp. */
    private FiInfo named(String nic) {
        String provider = config.provider();
        List<FiInfo> candidates = candidates(infos.query(Hints.MESSAGES, provider, null), provider);
        Set<String> known = new LinkedHashSet<>();
        for (FiInfo info : candidates) {
            if (ON_IP_SOCKETS.contains(info.name()) || info.name().equals(Provider.SHM)) {
                continue;
            }
            known.add(info.provider().nic());
            if (info.provider().nic().equals(nic)) {
                if (info.isLinkDown()) {
                    throw new OfiException("The link of NIC " + nic + " is down. Bring it up, or name another NIC");
                }
                return info;
            }
        }
        // An interface is found by its address, since a variable such as FI_TCP_IFACE hides the others' entries.
        String onSockets = provider == null ? Provider.TCP : provider;
        if (ON_IP_SOCKETS.contains(onSockets.replaceFirst(";.*", ""))) {
            InetAddress address = config.affinity().interfaces().get(nic);
            if (address != null) {
                localAddress = textOf(address);
                return best(onSockets);
            }
            known.addAll(config.affinity().interfaces().keySet());
        } else if (candidates.isEmpty()) {
            throw unavailable(infos.library, provider);
        }
        throw new OfiException((provider == null ? "This host" : "Provider " + provider) + " has no NIC \"" + nic
                + "\" that libfabric " + infos.library.version() + " can use. "
                + (known.isEmpty() ? "It uses none, so name none" : "Name some of " + String.join(", ", known))
                + (provider == null ? adviceOnEfa() : ""));
    }

    /** Sentences to append if the host has EFA NICs and libfabric offers none. */
    private String adviceOnEfa() {
        List<String> nics = Sysfs.ofProcess().efaNics();
        return nics.isEmpty()
                        || !infos.query(Hints.MESSAGES, Provider.EFA, null).isEmpty()
                ? ""
                : ". The host has EFA NICs, but " + EfaDiagnosis.whyNotOffered(infos.library, nics);
    }

    /** One endpoint of EFA serves windows too. But 1.17 has no atomics together with device memory. */
    private FiInfo forMessages(FiInfo nic) {
        boolean servesWindows =
                nic.name().equals(Provider.EFA) && (infos.library.isAtLeast(1, 18) || !config.deviceMemory());
        return servesWindows ? withRma(nic) : withDeviceMemory(nic, Hints.MESSAGES);
    }

    private FiInfo withRma(FiInfo forMessages) {
        // By its bare name a provider may come with another layer: tcp has atomics only under rxm.
        String provider = config.provider() == null ? forMessages.name() : config.provider();
        for (Hints hints : Hints.FOR_RMA) {
            for (FiInfo info : candidates(infos.query(hints, provider, localAddress), provider)) {
                if (info.provider().equals(forMessages.provider())) {
                    return withDeviceMemory(info, hints);
                }
            }
        }
        throw new OfiException("Provider " + provider + " of libfabric " + infos.library.version()
                + " has no RMA that reports delivery. Choose another provider");
    }

    private FiInfo withDeviceMemory(FiInfo plain, Hints hints) {
        if (config.deviceMemory()) {
            // The layers stay the same, since peers without accelerators must understand this rank.
            for (FiInfo info : infos.query(hints.withDeviceMemory(), plain.stack(), localAddress)) {
                if (info.stack().equals(plain.stack()) && info.provider().equals(plain.provider())) {
                    return info;
                }
            }
        }
        return plain;
    }

    /** The IP address that this entry's provider must bind, or null if it has no use for one or may choose. */
    private @Nullable String localAddressFor(FiInfo info) {
        if (!ON_IP_SOCKETS.contains(info.name())) {
            return null;
        }
        if (config.loopbackOnly()) {
            return LOOPBACK;
        }
        boolean userChose = System.getenv("FI_" + info.name().toUpperCase(Locale.ROOT) + "_IFACE") != null;
        return userChose || config.address() == null ? null : textOf(config.address());
    }

    /** The JDK appends the interface to an address of IPv6, and getaddrinfo takes that only for a link-local one. */
    private static String textOf(InetAddress address) {
        return address.getHostAddress().replaceFirst("%.*", "");
    }

    private FiInfo best(@Nullable String provider) {
        List<FiInfo> candidates = candidates(infos.query(Hints.MESSAGES, provider, localAddress), provider);
        if (candidates.isEmpty()) {
            throw unavailable(infos.library, provider);
        }
        return nicAmong(candidates);
    }

    /** Spreads a host's ranks over its working NICs. */
    private FiInfo nicAmong(List<FiInfo> candidates) {
        FiInfo best = candidates.getFirst();
        List<FiInfo> nics = working(candidates);
        if (nics.isEmpty() && best.name().equals(Provider.EFA)) {
            throw new OfiException("The link of every EFA NIC is down. Bring one up");
        }
        return nics.isEmpty() || ON_IP_SOCKETS.contains(best.name())
                ? best
                : nics.get(config.affinity().localRank().choose(nics.size()));
    }

    /** The NICs on the same network as the best one whose link is up, in the order of their PCI addresses. */
    private static List<FiInfo> working(List<FiInfo> candidates) {
        FiInfo best = candidates.getFirst();
        Map<String, FiInfo> byDomain = new LinkedHashMap<>();
        for (FiInfo info : candidates) {
            Provider nic = info.provider();
            if (info.stack().equals(best.stack())
                    && nic.fabric().equals(best.provider().fabric())
                    && !info.isLinkDown()) {
                byDomain.putIfAbsent(nic.domain(), info);
            }
        }
        List<FiInfo> nics = new ArrayList<>(byDomain.values());
        nics.sort(Comparator.comparingLong(FiInfo::busPosition));
        return nics;
    }

    /** Best first. Among one provider's domains the library's order stands: it lists the fastest first. */
    private static List<FiInfo> candidates(List<FiInfo> entries, @Nullable String provider) {
        return entries.stream()
                .filter(info -> provider == null
                        ? PREFERRED.contains(info.stack())
                        : provider.equals(info.name()) || provider.equals(info.stack()))
                .sorted(Comparator.comparingInt(ProviderChoice::rank))
                .toList();
    }

    private static int rank(FiInfo info) {
        int rank = PREFERRED.indexOf(info.stack());
        return rank < 0 ? PREFERRED.size() : rank;
    }

    private OfiException unavailable(Library library, @Nullable String provider) {
        List<String> available =
                list(library).stream().map(Provider::name).distinct().toList();
        StringBuilder message = new StringBuilder("libfabric " + library.version() + " (" + library.path() + ") has no")
                .append(provider == null ? " usable provider" : " usable provider \"" + provider + "\"")
                .append(localAddress == null ? " on this host" : " on " + localAddress)
                .append(". Available: ")
                .append(available.isEmpty() ? "none" : String.join(", ", available))
                .append(". ");
        String filter = System.getenv("FI_PROVIDER");
        if (filter != null) {
            message.append("FI_PROVIDER=").append(filter).append(" hides the others: unset it. ");
        }
        if (Provider.SHM.equals(provider)) {
            message.append("The shm provider withdraws unless there is room for one region per core. ")
                    .append(ShmRegion.shortageAdvice());
        } else {
            message.append("Choose an available one, or set FI_LOG_LEVEL=info to see why a provider withdrew");
        }
        return new OfiException(message + (provider == null || provider.equals(Provider.EFA) ? adviceOnEfa() : ""));
    }
}
