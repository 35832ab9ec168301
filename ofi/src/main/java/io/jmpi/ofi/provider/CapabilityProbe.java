package io.jmpi.ofi.provider;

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
        FiInfoList infos, EndpointConfig config, @Nullable String localAddress) {
    /** Returns {@code forMessages}, or a better fi_info of the same NIC. */
    FiInfo refine(FiInfo forMessages) {
        if (config.purpose() == Purpose.MESSAGES) {
            return withDeviceMemory(forMessages, Hints.MESSAGES);
        }
        // By its bare name a provider may come with another layer: tcp has atomics only under rxm.
        String provider = config.provider() == null ? forMessages.name() : config.provider();
        for (Hints hints : Hints.FOR_RMA) {
            for (FiInfo info : ProviderChoice.candidates(infos.query(hints, provider, localAddress), provider)) {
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
}
