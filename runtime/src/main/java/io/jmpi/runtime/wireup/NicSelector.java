package io.jmpi.runtime.wireup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.ofi.provider.LocalRank;
import io.jmpi.ofi.provider.PciDevice;
import io.jmpi.ofi.provider.Sysfs;
import io.jmpi.ofi.provider.Topology;
import io.jmpi.sys.Cpus;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a rank's EFA NICs when the user has named none. A rank finds the nearest by itself. But it cannot see its
 * neighbours' GPUs, so the ranks of a host exchange claims, and those with the same nearest NICs divide them.
 */
final class NicSelector {
    private final List<String> working;
    private final List<String> nearest;
    private final List<String> nearestToAnyGpu;
    private final Modex.NicClaim claim;

    /**
     * Finds the nearest NICs.
     *
     * @param gpus those that the rank sees
     * @param own the one that it is taken to use
     */
    NicSelector(Topology topology, List<PciDevice> gpus, PciDevice own, BitSet cpus) {
        working = List.copyOf(topology.nics().keySet());
        nearest = topology.nearest(own, cpus).nics();
        nearestToAnyGpu = Stream.concat(Stream.of(own), gpus.stream())
                .flatMap(gpu -> topology.nearest(gpu, cpus).nics().stream())
                .distinct()
                .toList();
        claim = new Modex.NicClaim(hash(gpus.stream().map(gpu -> gpu.path().toString())), hash(nearest.stream()));
    }

    static NicSelector onThisHost(List<String> working, List<Accelerator> gpus, @Nullable Accelerator own) {
        Sysfs sysfs = Sysfs.ofProcess();
        return new NicSelector(
                sysfs.topology(working),
                gpus.stream().map(gpu -> sysfs.device(gpu.pciAddress())).toList(),
                sysfs.device(own == null ? null : own.pciAddress()),
                Cpus.allowed());
    }

    Modex.NicClaim claim() {
        return claim;
    }

    /**
     * The rank's NICs, of which the first is for short messages.
     *
     * @param before the claims of the host's ranks that come before this one
     * @param after those of the ranks that come after it
     */
    List<String> choose(List<Modex.NicClaim> before, List<Modex.NicClaim> after) {
        // Several GPUs that no other rank sees are all this rank's to drive.
        boolean ownsItsGpus =
                Stream.concat(before.stream(), after.stream()).noneMatch(other -> other.gpus() == claim.gpus());
        if (ownsItsGpus && nearestToAnyGpu.size() > nearest.size()) {
            return nearestToAnyGpu;
        }
        int index = sharersAmong(before);
        return new LocalRank(index, index + 1 + sharersAmong(after)).share(nearest);
    }

    /** Every working NIC, the nearest first, for a rank whose own do not open. */
    List<String> substitutes(LocalRank place) {
        return Stream.concat(place.rotate(nearest).stream(), place.rotate(working).stream())
                .distinct()
                .toList();
    }

    /** Names that differ in a few digits collide too easily under {@link List#hashCode}. */
    private static int hash(Stream<String> names) {
        CRC32 checksum = new CRC32();
        checksum.update(names.sorted().collect(Collectors.joining(",")).getBytes(UTF_8));
        return (int) checksum.getValue();
    }

    private int sharersAmong(List<Modex.NicClaim> claims) {
        return (int)
                claims.stream().filter(other -> other.nics() == claim.nics()).count();
    }
}
