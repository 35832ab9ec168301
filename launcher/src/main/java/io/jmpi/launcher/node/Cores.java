package io.jmpi.launcher.node;

import io.jmpi.sys.Cpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the cores that this process may use. */
final class Cores {
    private Cores() {}

    /** For each core, its hardware threads as {@code taskset -c} takes them. */
    static List<String> allowed() throws IOException {
        BitSet allowed = Cpus.allowed();
        Set<String> cores = new LinkedHashSet<>();
        for (int cpu = allowed.nextSetBit(0); cpu >= 0; cpu = allowed.nextSetBit(cpu + 1)) {
            Path topology = Path.of("/sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list");
            BitSet threads = Cpus.parse(Files.exists(topology) ? Files.readString(topology) : Integer.toString(cpu));
            threads.and(allowed);
            cores.add(threads.stream().mapToObj(Integer::toString).collect(Collectors.joining(",")));
        }
        if (cores.isEmpty()) {
            throw new IOException("/proc/self/status does not list the cores, which --bind-to core needs");
        }
        return List.copyOf(cores);
    }
}
