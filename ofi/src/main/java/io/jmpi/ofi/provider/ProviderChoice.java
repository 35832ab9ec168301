package io.jmpi.ofi.provider;

import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides which of the library's offers an endpoint is opened on. */
public final class ProviderChoice {
    /**
     * Best first. Any other must be named: sockets and udp are slow, psm3 runs on any Ethernet card as if it were fast
     * hardware, and the rest are layers or experiments.
     */
    private static final List<String> PREFERRED =
            List.of("efa", "cxi", "verbs;ofi_rxm", "opx", "psm2", "tcp", "tcp;ofi_rxm", "shm");

    private static final Set<String> ON_IP_SOCKETS = Set.of("tcp", "net", "sockets", "udp");
    private static final String LOOPBACK = "127.0.0.1";

    private ProviderChoice() {}

    public static List<Provider> list(Library library) {
        try (FiInfoList offers = FiInfoList.query(library, Hints.MESSAGES, null, null)) {
            List<Provider> providers = new ArrayList<>();
            for (FiInfo offer : candidates(offers, null)) {
                providers.add(offer.provider());
            }
            return List.copyOf(new LinkedHashSet<>(providers));
        }
    }

    /** The card is the one that messages would take, whatever else is asked of it. */
    public static FiInfo choose(Library library, EndpointConfig config) {
        FiInfo forMessages = chooseForMessages(library, config);
        return new CapabilityProbe(library, config, localAddress(forMessages, config)).refine(forMessages);
    }

    private static FiInfo chooseForMessages(Library library, EndpointConfig config) {
        FiInfo best = best(library, config.provider(), null, config.seat());
        String localAddress = localAddress(best, config);
        if (localAddress == null) {
            return best;
        }
        try (best) {
            return best(library, best.stack(), localAddress, config.seat());
        }
    }

    /** The IP address that this offer's provider must bind, or null if it has no use for one or may choose. */
    private static @Nullable String localAddress(FiInfo offer, EndpointConfig config) {
        if (!ON_IP_SOCKETS.contains(offer.name())) {
            return null;
        }
        if (config.loopbackOnly()) {
            return LOOPBACK;
        }
        boolean userChose = System.getenv("FI_" + offer.name().toUpperCase(Locale.ROOT) + "_IFACE") != null;
        // The JDK appends the interface to an address of IPv6, and getaddrinfo takes that only for a link-local one.
        return userChose || config.address() == null
                ? null
                : config.address().getHostAddress().replaceFirst("%.*", "");
    }

    private static FiInfo best(
            Library library, @Nullable String provider, @Nullable String localAddress, LocalRank seat) {
        try (FiInfoList offers = FiInfoList.query(library, Hints.MESSAGES, provider, localAddress)) {
            List<FiInfo> candidates = candidates(offers, provider);
            if (candidates.isEmpty()) {
                throw unavailable(library, provider, localAddress);
            }
            return offers.take(cardFor(seat, candidates));
        }
    }

    /** Spreads a host's ranks over the working cards that are on the same network as the best one. */
    private static FiInfo cardFor(LocalRank seat, List<FiInfo> candidates) {
        FiInfo best = candidates.getFirst();
        Map<String, FiInfo> byDomain = new LinkedHashMap<>();
        for (FiInfo offer : candidates) {
            Provider card = offer.provider();
            if (offer.stack().equals(best.stack())
                    && card.fabric().equals(best.provider().fabric())
                    && !offer.isLinkDown()) {
                byDomain.putIfAbsent(card.domain(), offer);
            }
        }
        if (byDomain.isEmpty() || ON_IP_SOCKETS.contains(best.name())) {
            return best;
        }
        List<FiInfo> cards = new ArrayList<>(byDomain.values());
        cards.sort(Comparator.comparingLong(FiInfo::busPosition));
        return cards.get(seat.choose(cards.size()));
    }

    /** Best first. Among one provider's domains the library's order stands: it lists the fastest first. */
    static List<FiInfo> candidates(FiInfoList offers, @Nullable String provider) {
        List<FiInfo> candidates = new ArrayList<>();
        for (FiInfo offer : offers.all()) {
            boolean wanted = provider == null
                    ? PREFERRED.contains(offer.stack())
                    : provider.equals(offer.name()) || provider.equals(offer.stack());
            if (wanted) {
                candidates.add(offer);
            }
        }
        candidates.sort(Comparator.comparingInt(ProviderChoice::rank));
        return candidates;
    }

    private static int rank(FiInfo offer) {
        int rank = PREFERRED.indexOf(offer.stack());
        return rank < 0 ? PREFERRED.size() : rank;
    }

    private static OfiException unavailable(Library library, @Nullable String provider, @Nullable String localAddress) {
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
        if (ShmRegion.PROVIDER.equals(provider)) {
            message.append("The shm provider withdraws unless there is room for one region per core. ")
                    .append(ShmRegion.shortageAdvice());
        } else {
            message.append("Choose an available one, or set FI_LOG_LEVEL=info to see why a provider withdrew");
        }
        return new OfiException(message.toString());
    }
}
