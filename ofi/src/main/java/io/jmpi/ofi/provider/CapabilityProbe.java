package io.jmpi.ofi.provider;

import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.EndpointConfig.Purpose;
import org.jspecify.annotations.Nullable;

/**
 * Asks the NIC that was chosen for messages for more: RMA, atomics and device memory. Asking for all at once would let
 * a poor provider that has them win over a good one that does not.
 *
 * @param localAddress the address to bind, or null
 */
record CapabilityProbe(
        Library library, EndpointConfig config, @Nullable String localAddress) {
    /** Takes over {@code forMessages}, and returns it or a better fi_info of the same NIC. */
    FiInfo refine(FiInfo forMessages) {
        if (config.purpose() == Purpose.MESSAGES) {
            return withDeviceMemory(forMessages, Hints.MESSAGES);
        }
        try (forMessages) {
            // By its bare name a provider may come with another layer: tcp has atomics only under rxm.
            String provider = config.provider() == null ? forMessages.name() : config.provider();
            for (Hints hints : Hints.FOR_RMA) {
                FiInfo info = find(forMessages.provider(), provider, hints);
                if (info != null) {
                    return withDeviceMemory(info, hints);
                }
            }
            throw new OfiException("Provider " + provider + " of libfabric " + library.version()
                    + " has no RMA that reports delivery. Choose another provider");
        }
    }

    private FiInfo withDeviceMemory(FiInfo plain, Hints hints) {
        if (!config.deviceMemory()) {
            return plain;
        }
        // The layers stay the same, since peers without accelerators must understand this rank.
        String stack = plain.stack();
        try (FiInfoList infos = FiInfoList.query(library, hints.withDeviceMemory(), stack, localAddress)) {
            for (FiInfo info : infos.all()) {
                if (info.stack().equals(stack) && info.provider().equals(plain.provider())) {
                    plain.close();
                    return infos.take(info);
                }
            }
            return plain;
        } catch (OfiException e) {
            plain.close();
            throw e;
        }
    }

    private @Nullable FiInfo find(Provider nic, String provider, Hints hints) {
        try (FiInfoList infos = FiInfoList.query(library, hints, provider, localAddress)) {
            for (FiInfo info : ProviderChoice.candidates(infos, provider)) {
                if (info.provider().equals(nic)) {
                    return infos.take(info);
                }
            }
            return null;
        }
    }
}
