package io.jmpi.ofi.provider;

import io.jmpi.ofi.abi.SignalAndEnvGuard;
import io.jmpi.sys.Cpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what the kernel says of a host's devices. Whatever a container hides counts as unknown. */
public record Sysfs(Path root) {
    private static final String RDMA_DEVICES = "class/infiniband";
    private static final String NUMA_NODES = "devices/system/node";

    /** The tree that libfabric and rdma-core read: {@code /sys}, unless {@code SYSFS_PATH} names another. */
    public static Sysfs ofProcess() {
        return new Sysfs(Path.of(Objects.requireNonNullElse(SignalAndEnvGuard.variable("SYSFS_PATH"), "/sys")));
    }

    /** The names of the devices that the kernel's efa driver serves, whether or not libfabric can use them. */
    public List<String> efaNics() {
        return namesIn(RDMA_DEVICES).filter(this::isEfa).toList();
    }

    /** Locates these NICs, and keeps their order. */
    public Topology topology(List<String> nics) {
        SequencedMap<String, PciDevice> devices = new LinkedHashMap<>();
        nics.forEach(nic -> devices.put(nic, deviceAt(root.resolve(RDMA_DEVICES, nic, "device"))));
        SortedMap<Integer, BitSet> cpusByNode = new TreeMap<>();
        namesIn(NUMA_NODES).filter(name -> name.matches("node\\d+")).forEach(node -> {
            String cpus = read(root.resolve(NUMA_NODES, node, "cpulist"));
            if (!cpus.isEmpty()) {
                cpusByNode.put(Integer.parseInt(node.substring("node".length())), Cpus.parse(cpus));
            }
        });
        return new Topology(devices, cpusByNode);
    }

    /** Locates the device with an address such as {@code 0000:53:00.0}, in either case. */
    public PciDevice device(@Nullable String address) {
        return address == null
                ? PciDevice.UNKNOWN
                : deviceAt(root.resolve("bus/pci/devices", address.toLowerCase(Locale.ROOT)));
    }

    private boolean isEfa(String nic) {
        try {
            return Files.readSymbolicLink(root.resolve(RDMA_DEVICES, nic, "device/driver"))
                    .endsWith("efa");
        } catch (IOException noDriver) {
            return false;
        }
    }

    private static PciDevice deviceAt(Path link) {
        try {
            // Platform devices may lie above a host bridge, and sharing one of those says nothing of distance.
            List<String> path = new ArrayList<>();
            for (Path part : link.toRealPath()) {
                if (!path.isEmpty() || part.toString().matches("pci\\p{XDigit}+:\\p{XDigit}+")) {
                    path.add(part.toString());
                }
            }
            String node = read(link.resolve("numa_node"));
            return new PciDevice(List.copyOf(path), node.matches("\\d+") ? Integer.parseInt(node) : -1);
        } catch (IOException hidden) {
            return PciDevice.UNKNOWN;
        }
    }

    private Stream<String> namesIn(String folder) {
        String[] names = root.resolve(folder).toFile().list();
        return names == null ? Stream.of() : Stream.of(names).sorted();
    }

    private static String read(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException hidden) {
            return "";
        }
    }
}
