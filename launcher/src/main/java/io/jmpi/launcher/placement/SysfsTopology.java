package io.jmpi.launcher.placement;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.placement.CpuTopology.Processor;
import io.jmpi.sys.Cpus;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Reads a {@link CpuTopology} from the kernel. Sandboxes and some virtual machines leave parts of sysfs out.
 * Such a host has one socket and one NUMA node, a core for each processor, and a last-level cache for each socket.
 */
public final class SysfsTopology {
    private SysfsTopology() {}

    /** The processors that this process may use, which a scheduler or a container may have limited. */
    public static CpuTopology ofThisHost() {
        return read(Path.of("/sys/devices/system"), Cpus.allowed());
    }

    static CpuTopology read(Path system, BitSet allowed) {
        if (allowed.isEmpty()) {
            throw new LaunchException("/proc/self/status does not list the processors; mount /proc, or bind no ranks");
        }
        try {
            List<BitSet> numaNodes = new ArrayList<>();
            for (Path node : list(system.resolve("node"), "node[0-9]*")) {
                numaNodes.add(processorsIn(node.resolve("cpulist")));
            }
            List<Processor> processors = new ArrayList<>();
            for (int number : allowed.stream().toArray()) {
                processors.add(processor(number, system.resolve("cpu/cpu" + number), numaNodes));
            }
            return new CpuTopology(processors);
        } catch (IOException | NumberFormatException e) {
            throw new LaunchException("cannot read the topology in " + system + " (" + e + "); bind no ranks", e);
        }
    }

    private static Processor processor(int number, Path folder, List<BitSet> numaNodes) throws IOException {
        int socket = lowest(folder.resolve("topology/core_siblings_list"), 0);
        int core = lowest(folder.resolve("topology/thread_siblings_list"), number);
        int numa = numaNodes.stream()
                .filter(node -> node.get(number))
                .mapToInt(node -> node.nextSetBit(0))
                .findFirst()
                .orElse(0);
        int[] caches = {core, core, socket};
        for (Path cache : list(folder.resolve("cache"), "index[0-9]*")) {
            String level = text(cache.resolve("level"));
            if (level.matches("[123]") && !text(cache.resolve("type")).equals("Instruction")) {
                int index = Integer.parseInt(level) - 1;
                caches[index] = lowest(cache.resolve("shared_cpu_list"), caches[index]);
            }
        }
        return new Processor(List.of(0, socket, numa, caches[2], caches[1], caches[0], core, number));
    }

    private static int lowest(Path list, int otherwise) throws IOException {
        BitSet processors = processorsIn(list);
        return processors.isEmpty() ? otherwise : processors.nextSetBit(0);
    }

    /** A NUMA node that has only memory, such as a GPU's, lists none. */
    private static BitSet processorsIn(Path list) throws IOException {
        String text = text(list);
        return text.isEmpty() ? new BitSet() : Cpus.parse(text);
    }

    private static String text(Path file) throws IOException {
        return Files.exists(file) ? Files.readString(file).strip() : "";
    }

    private static List<Path> list(Path folder, String glob) throws IOException {
        List<Path> found = new ArrayList<>();
        if (Files.isDirectory(folder)) {
            try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, glob)) {
                entries.forEach(found::add);
            }
        }
        return found;
    }
}
