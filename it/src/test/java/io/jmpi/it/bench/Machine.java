package io.jmpi.it.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What Linux and conda say about this host. */
final class Machine {
    private Machine() {}

    /** The first processor that this process may use, and the next that is not a thread of the same core. */
    static List<Integer> twoCores() throws IOException {
        List<Integer> allowed = cpuList(field("/proc/self/status", "Cpus_allowed_list"));
        int first = allowed.getFirst();
        Path topology = Path.of("/sys/devices/system/cpu/cpu" + first, "topology/thread_siblings_list");
        List<Integer> siblings = cpuList(Files.readString(topology));
        int second = allowed.stream()
                .filter(cpu -> !siblings.contains(cpu))
                .findFirst()
                .orElseThrow(() -> new IOException("the comparison needs two cores, and may use only CPUs " + allowed));
        return List.of(first, second);
    }

    static String describe() throws IOException {
        return field("/proc/cpuinfo", "model name") + ", "
                + Runtime.getRuntime().availableProcessors() + " CPUs, Linux " + System.getProperty("os.version");
    }

    /** The version of a package in a conda environment, from its record: {@code conda-meta/NAME-VERSION-BUILD.json}. */
    static String version(Path environment, String name) throws IOException {
        try (Stream<Path> records = Files.list(environment.resolve("conda-meta"))) {
            return records.map(path -> path.getFileName().toString().split("-"))
                    .filter(parts -> parts.length == 3 && parts[0].equals(name))
                    .map(parts -> parts[1])
                    .findFirst()
                    .orElseThrow(() -> new IOException(name + " is not installed in " + environment));
        }
    }

    /** Expands a list such as {@code 0-3,8}. */
    static List<Integer> cpuList(String list) {
        return Stream.of(list.strip().split(","))
                .map(range -> range.split("-"))
                .flatMapToInt(ends ->
                        IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1])))
                .boxed()
                .toList();
    }

    /** Arm's cpuinfo, for one, has no model name. */
    private static String field(String file, String name) throws IOException {
        return Files.readAllLines(Path.of(file)).stream()
                .map(line -> line.split(":", 2))
                .filter(sides -> sides[0].strip().equals(name))
                .map(sides -> sides[1].strip())
                .findFirst()
                .orElse("unknown " + name);
    }
}
