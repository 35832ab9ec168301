package io.jmpi.ofi.provider;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * What to open an endpoint on.
 *
 * @param provider a provider's name, or null for the best one
 * @param loopbackOnly whether providers that use IP sockets bind and listen on 127.0.0.1 alone
 * @param address what they bind otherwise, unless a variable such as {@code FI_TCP_IFACE} names an interface. Null
 *     leaves it to them
 * @param jobId the job whose ranks are the peers. The shm provider's files in {@code /dev/shm} start with {@code
 *     jmpi-}, this id in 16 hexadecimal digits and a dash, so that those of a killed job can be found
 * @param deviceMemory whether to ask for {@code FI_HMEM}. This never changes which provider is chosen, so ranks may
 *     differ in it, and a provider without it is opened all the same
 * @param affinity decides which of the host's NICs are taken. An interface that it names is bound whatever {@code
 *     loopbackOnly} and {@code address} say
 * @param outlivesPeers whether the rank must go on after a peer has been killed or frozen in the middle of a transfer
 */
public record EndpointConfig(
        @Nullable String provider,
        boolean loopbackOnly,
        @Nullable InetAddress address,
        long jobId,
        Purpose purpose,
        boolean deviceMemory,
        Affinity affinity,
        CacheBounds cacheBounds,
        boolean outlivesPeers) {
    /** Each has endpoints of its own, because asking for atomics can put a slower layer under all traffic. */
    public enum Purpose {
        /** Sends and receives. */
        MESSAGES,

        /** The calls of {@code Endpoint.rma}. */
        RMA
    }

    /** For messages in host memory. */
    public EndpointConfig(@Nullable String provider, boolean loopbackOnly, long jobId) {
        this(provider, loopbackOnly, null, jobId, Purpose.MESSAGES, false, Affinity.NONE, CacheBounds.DEFAULT, false);
    }

    public EndpointConfig withPurpose(Purpose purpose) {
        return new EndpointConfig(
                provider, loopbackOnly, address, jobId, purpose, deviceMemory, affinity, cacheBounds, outlivesPeers);
    }

    public EndpointConfig withAffinity(Affinity affinity) {
        return new EndpointConfig(
                provider, loopbackOnly, address, jobId, purpose, deviceMemory, affinity, cacheBounds, outlivesPeers);
    }

    public EndpointConfig withDeviceMemory(boolean deviceMemory) {
        return new EndpointConfig(
                provider, loopbackOnly, address, jobId, purpose, deviceMemory, affinity, cacheBounds, outlivesPeers);
    }
}
