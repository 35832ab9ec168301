package io.jmpi.ofi;

import io.jmpi.ofi.EndpointConfig.Purpose;
import org.jspecify.annotations.Nullable;

/**
 * Asks the card that was chosen for messages for more: RMA, atomics and device memory. Asking for all at once would let
 * a poor provider that has them win over a good one that does not.
 *
 * @param localAddress the address to bind, or null
 */
record Refinement(
        Library library, EndpointConfig config, @Nullable String localAddress) {
    /** Takes over {@code forMessages}, and returns it or a better offer of the same card. */
    Offer refine(Offer forMessages) {
        if (config.purpose() == Purpose.MESSAGES) {
            return withDeviceMemory(forMessages, Needs.MESSAGES);
        }
        try (forMessages) {
            // By its bare name a provider may come with another layer: tcp has atomics only under rxm.
            String provider = config.provider() == null ? forMessages.name() : config.provider();
            for (Needs needs : Needs.FOR_RMA) {
                Offer offer = find(forMessages.provider(), provider, needs);
                if (offer != null) {
                    return withDeviceMemory(offer, needs);
                }
            }
            throw new OfiException("Provider " + provider + " of libfabric " + library.version()
                    + " has no RMA that reports delivery. Choose another provider");
        }
    }

    private Offer withDeviceMemory(Offer plain, Needs needs) {
        if (!config.deviceMemory()) {
            return plain;
        }
        // The layers stay the same, since peers without accelerators must understand this rank.
        String stack = plain.stack();
        try (Offers offers = Offers.query(library, needs.withDeviceMemory(), stack, localAddress)) {
            for (Offer offer : offers.all()) {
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

    private @Nullable Offer find(Provider card, String provider, Needs needs) {
        try (Offers offers = Offers.query(library, needs, provider, localAddress)) {
            for (Offer offer : ProviderChoice.candidates(offers, provider)) {
                if (offer.provider().equals(card)) {
                    return offers.take(offer);
                }
            }
            return null;
        }
    }
}
