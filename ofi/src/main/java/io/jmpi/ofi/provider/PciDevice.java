package io.jmpi.ofi.provider;

import java.util.List;

/**
 * Where a NIC or a GPU lies in its host.
 *
 * @param path its host bridge, such as {@code pci0000:44}, then the address of each bridge below that, then its own
 * @param numaNode -1 if the kernel does not tell
 */
public record PciDevice(List<String> path, int numaNode) {
    public static final PciDevice UNKNOWN = new PciDevice(List.of(), -1);

    /** How many bridges lie above both devices. */
    int bridgesSharedWith(PciDevice other) {
        int most = Math.min(path.size(), other.path.size()) - 1;
        int shared = 0;
        while (shared < most && path.get(shared).equals(other.path.get(shared))) {
            shared++;
        }
        return shared;
    }

    boolean sharesNumaNodeWith(PciDevice other) {
        return numaNode >= 0 && numaNode == other.numaNode;
    }
}
