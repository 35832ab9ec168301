package io.jmpi.ofi.provider;

import io.jmpi.accelerator.Accelerator;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parts of its host that a rank uses.
 *
 * @param nics their names, such as {@code rdmap16s27} or {@code eth1}. If there are none, the rank takes one NIC of the
 *     best provider, by its {@code localRank}
 * @param interfaces the address to bind for each network interface that {@code nics} may name
 * @param gpu the device in whose context libfabric starts, opens and closes. Null leaves the thread's context as it is
 */
public record Affinity(
        LocalRank localRank,
        List<String> nics,
        Map<String, InetAddress> interfaces,
        @Nullable Accelerator gpu) {
    public static final Affinity NONE = new Affinity(LocalRank.ALONE, List.of(), Map.of(), null);

    public Affinity withNics(List<String> nics) {
        return new Affinity(localRank, List.copyOf(nics), interfaces, gpu);
    }

    public Affinity withGpu(@Nullable Accelerator gpu) {
        return new Affinity(localRank, nics, interfaces, gpu);
    }
}
