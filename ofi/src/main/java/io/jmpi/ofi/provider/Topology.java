package io.jmpi.ofi.provider;

import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.SortedMap;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;

/**
 * A host's working NICs and its NUMA nodes. It decides which NICs are nearest to a GPU or to some cores.
 *
 * @param nics by name, in the order of their PCI addresses
 */
public record Topology(SequencedMap<String, PciDevice> nics, SortedMap<Integer, BitSet> cpusByNode) {
    /**
     * Some NICs, none of which is nearer than another.
     *
     * @param reason where they lie, such as "on NUMA node 1"
     */
    public record Nearest(List<String> nics, String reason) {}

    /**
     * The NICs that share the most PCI bridges with a GPU, and among those, the ones on its NUMA node. If none shares
     * anything with it, as with {@link PciDevice#UNKNOWN}, those on the NUMA nodes of {@code cpus}. Failing that, all.
     */
    public Nearest nearest(PciDevice gpu, BitSet cpus) {
        ToIntFunction<PciDevice> nearness =
                nic -> 2 * nic.bridgesSharedWith(gpu) + (nic.sharesNumaNodeWith(gpu) ? 1 : 0);
        int best = nics.values().stream().mapToInt(nearness).max().orElse(0);
        if (best == 0) {
            return nearest(cpus);
        }
        int bridges = best / 2;
        String reason = switch (bridges) {
            case 0 -> "on the same NUMA node, " + gpu.numaNode();
            case 1 -> "under the same PCI host bridge, " + gpu.path().getFirst();
            default -> "under the same PCI bridge, " + gpu.path().get(bridges - 1);
        };
        return new Nearest(namesOf(nic -> nearness.applyAsInt(nic) == best), reason);
    }

    private Nearest nearest(BitSet cpus) {
        List<Integer> nodes = cpusByNode.entrySet().stream()
                .filter(node -> node.getValue().intersects(cpus))
                .map(Map.Entry::getKey)
                .toList();
        List<String> local = namesOf(nic -> nodes.contains(nic.numaNode()));
        if (local.isEmpty()) {
            return new Nearest(namesOf(_ -> true), "none is known to be nearer than another");
        }
        String numbers = nodes.stream().map(String::valueOf).collect(Collectors.joining(", "));
        return new Nearest(local, (nodes.size() == 1 ? "on NUMA node " : "on NUMA nodes ") + numbers);
    }

    private List<String> namesOf(Predicate<PciDevice> wanted) {
        return nics.entrySet().stream()
                .filter(nic -> wanted.test(nic.getValue()))
                .map(Map.Entry::getKey)
                .toList();
    }
}
