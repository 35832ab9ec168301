package io.jmpi.runtime.info;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.ofi.provider.PciDevice;
import io.jmpi.ofi.provider.Sysfs;
import io.jmpi.ofi.provider.Topology;
import io.jmpi.sys.Cpus;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Says which EFA NICs a rank would take beside each GPU, or else on each NUMA node, and why. */
final class NicReport {
    private NicReport() {}

    /**
     * Returns a heading and its rows.
     *
     * @param nics those that work
     */
    static List<String> lines(List<String> nics, List<Accelerator> gpus) {
        Sysfs sysfs = Sysfs.ofProcess();
        Topology topology = sysfs.topology(nics);
        List<String> lines = new ArrayList<>(List.of("Nearest NICs (ranks that have the same ones divide them):"));
        for (Accelerator gpu : gpus) {
            String address = gpu.pciAddress();
            String name = address == null ? gpu.toString() : gpu + " at " + address;
            lines.add(row(name, topology.nearest(sysfs.device(address), Cpus.allowed())));
        }
        if (gpus.isEmpty() && topology.cpusByNode().isEmpty()) {
            lines.add(row("any core", topology.nearest(PciDevice.UNKNOWN, Cpus.allowed())));
        } else if (gpus.isEmpty()) {
            topology.cpusByNode()
                    .forEach((node, cpus) ->
                            lines.add(row("cores of NUMA node " + node, topology.nearest(PciDevice.UNKNOWN, cpus))));
        }
        return lines;
    }

    /** Opens each NIC, and returns one line for each reason that any gives for failing. */
    static List<String> failures(Libfabric library, EndpointConfig config, List<String> nics) {
        Map<String, List<String>> byReason = new LinkedHashMap<>();
        for (String nic : nics) {
            try {
                library.open(config, nic).close();
            } catch (OfiException e) {
                Throwable reason = Objects.requireNonNullElse(e.getCause(), e);
                byReason.computeIfAbsent(String.valueOf(reason.getMessage()), _ -> new ArrayList<>())
                        .add(nic);
            }
        }
        return byReason.entrySet().stream()
                .map(failure -> "Jobs leave out the EFA NICs that do not open: " + String.join(", ", failure.getValue())
                        + ". " + failure.getKey())
                .toList();
    }

    private static String row(String user, Topology.Nearest nearest) {
        return "  " + user + ": " + String.join(", ", nearest.nics()) + " (" + nearest.reason() + ")";
    }
}
