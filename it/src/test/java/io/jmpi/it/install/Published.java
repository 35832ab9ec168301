package io.jmpi.it.install;

import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A module whose jar is published, and the files that this build has made of it.
 *
 * @param folder the module's folder in the checkout
 * @param type one of its classes, as a path without an extension
 */
record Published(String folder, String type) {
    static final String VERSION = System.getProperty("jmpi.test.version");

    /** The BOM as it is published, which is without its parent. */
    static final Path BOM = Jmpirun.ROOT.resolve("bom/target/jmpi-bom-" + VERSION + ".pom");

    static final List<Published> PUBLIC = List.of(
            new Published("runtime", "io/jmpi/Mpi"),
            new Published("compat", "mpi/Comm"),
            new Published("integrations/djl", "io/jmpi/djl/DataParallelTrainer"),
            new Published("integrations/spark", "io/jmpi/spark/SparkMpi"));

    static final List<Published> INTERNAL = List.of(
            new Published("sys", "io/jmpi/sys/DontInline"),
            new Published("accelerator", "io/jmpi/accelerator/Accelerator"),
            new Published("ofi", "io/jmpi/ofi/Endpoint"),
            new Published("btl", "io/jmpi/btl/Btl"),
            new Published("mtl", "io/jmpi/mtl/Engine"),
            new Published("examples", "io/jmpi/examples/Hello"),
            new Published("launcher", "io/jmpi/launcher/Jmpirun"));

    static final List<Published> ALL =
            Stream.concat(PUBLIC.stream(), INTERNAL.stream()).toList();

    String artifact() {
        return "jmpi-" + Path.of(folder).getFileName();
    }

    Path jar() {
        return folder.equals("launcher") ? target().resolve("lib/jmpi-launcher.jar") : withSuffix("");
    }

    Path sources() {
        return withSuffix("-sources");
    }

    Path javadoc() {
        return withSuffix("-javadoc");
    }

    /** Makes in {@code repository} a view of the user's local repository that lacks jmpi. */
    static Path repositoryWithoutJmpi(Path repository) throws IOException {
        Path real = Path.of(System.getProperty("localRepository"));
        linkAllBut("io", real, repository);
        linkAllBut("jmpi", real.resolve("io"), repository.resolve("io"));
        return repository;
    }

    /** Makes in {@code repository} what {@code mvn install} would make of the user's, which itself stays as it is. */
    static Path repositoryWithJmpi(Path repository) throws IOException {
        repositoryWithoutJmpi(repository);
        install(Jmpirun.ROOT.resolve("pom.xml"), "jmpi-parent", "pom", repository);
        install(BOM, "jmpi-bom", "pom", repository);
        for (Published module : ALL) {
            install(Jmpirun.ROOT.resolve(module.folder, "pom.xml"), module.artifact(), "pom", repository);
            install(module.jar(), module.artifact(), "jar", repository);
        }
        return repository;
    }

    private Path target() {
        return Jmpirun.ROOT.resolve(folder, "target");
    }

    private Path withSuffix(String suffix) {
        return target().resolve(artifact() + (folder.equals("launcher") ? "" : "-" + VERSION) + suffix + ".jar");
    }

    private static void install(Path file, String artifact, String type, Path repository) throws IOException {
        Files.copy(
                file,
                Files.createDirectories(repository.resolve("io/jmpi", artifact, VERSION))
                        .resolve(artifact + "-" + VERSION + "." + type));
    }

    private static void linkAllBut(String name, Path from, Path to) throws IOException {
        Files.createDirectories(to);
        try (Stream<Path> entries = Files.list(from)) {
            for (Path entry : entries.filter(entry -> !entry.endsWith(name)).toList()) {
                Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
            }
        }
    }
}
