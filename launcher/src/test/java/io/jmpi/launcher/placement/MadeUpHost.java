package io.jmpi.launcher.placement;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Writes the sysfs of a host with 2 sockets, each with 2 NUMA nodes of 2 cores. As on x86-64, core {@code c} has the
 * processors {@code c} and {@code c + 8}. A socket shares its L3 cache, and a fifth NUMA node has only memory.
 */
final class MadeUpHost {
    private MadeUpHost() {}

    static Path write(Path system) throws IOException {
        for (int processor = 0; processor < 16; processor++) {
            Path folder = system.resolve("cpu/cpu" + processor);
            int core = processor % 8;
            write(folder.resolve("topology/thread_siblings_list"), threadsOf(core, 1));
            write(folder.resolve("topology/core_siblings_list"), threadsOf(core / 4 * 4, 4));
            cache(folder.resolve("cache/index0"), 1, "Data", threadsOf(core, 1));
            cache(folder.resolve("cache/index1"), 1, "Instruction", "0-15");
            cache(folder.resolve("cache/index2"), 3, "Unified", threadsOf(core / 4 * 4, 4));
        }
        for (int node = 0; node < 5; node++) {
            write(system.resolve("node/node" + node + "/cpulist"), node < 4 ? threadsOf(2 * node, 2) : "");
        }
        return system;
    }

    private static String threadsOf(int first, int cores) {
        return "%d-%d,%d-%d".formatted(first, first + cores - 1, first + 8, first + 7 + cores);
    }

    private static void cache(Path folder, int level, String type, String processors) throws IOException {
        write(folder.resolve("level"), Integer.toString(level));
        write(folder.resolve("type"), type);
        write(folder.resolve("shared_cpu_list"), processors);
    }

    private static void write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, text + "\n");
    }
}
