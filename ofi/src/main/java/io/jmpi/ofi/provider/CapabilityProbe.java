package io.jmpi.ofi.provider;

import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.EndpointConfig.Purpose;
import org.jspecify.annotations.Nullable;

/**
 * Asks the card that was chosen for messages for more: RMA, atomics and device memory. Asking for all at once would let
 * a poor provider that has them win over a good one that does not.
 *
 * @param localAddress the address to bind, or null
 */
record CapabilityProbe(
        Library library, EndpointConfig config, @Nullable String localAddress) {
    /** Takes over {@code forMessages}, and returns it or a better offer of the same card. */
    FiInfo refine(FiInfo forMessages) {
        if (config.purpose() == Purpose.MESSAGES) {
            return withDeviceMemory(forMessages, Hints.MESSAGES);
        }
        try (forMessages) {
            // By its bare name a provider may come with another layer: tcp has atomics only under rxm.
            String provider = config.provider() == null ? forMessages.name() : config.provider();
            for (Hints needs : Hints.FOR_RMA) {
                FiInfo offer = find(forMessages.provider(), provider, needs);
                if (offer != null) {
                    return withDeviceMemory(offer, needs);
                }
            }
            throw new OfiException("Provider " + provider + " of libfabric " + library.version()
                    + " has no RMA that reports delivery. Choose another provider");
        }
    }

    private FiInfo withDeviceMemory(FiInfo plain, Hints needs) {
        if (!config.deviceMemory()) {
            return plain;
        }
        // The layers stay the same, since peers without accelerators must understand this rank.
        String stack = plain.stack();
        try (FiInfoList offers = FiInfoList.query(library, needs.withDeviceMemory(), stack, localAddress)) {
            for (FiInfo offer : offers.all()) {
                if (offer.stack().equals(stack) && offer.provider().equals(plain.provider())) {
                    plain.close();
                    return offers.take(offer);
                }
            }
            return plain;
        } catch (OfiException e) {
            plain.close();
            throw e;
        }
    }

    private @Nullable FiInfo find(Provider card, String provider, Hints needs) {
        try (FiInfoList offers = FiInfoList.query(library, needs, provider, localAddress)) {
            for (FiInfo offer : ProviderChoice.candidates(offers, provider)) {
                if (offer.provider().equals(card)) {
                    return offers.take(offer);
                }
            }
            return null;
        }
    }
}
