package io.jmpi.it.cluster;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.images.builder.ImageFromDockerfile;

/** Hosts that are containers of Debian 12, on a network of their own with no way out. */
final class ContainerCluster implements Cluster {
    private static final String INSTALL = "apt-get update && apt-get install -y --no-install-recommends"
            + " libfabric1 nftables openssh-client openssh-server procps";

    private final String engine = findCommand();
    private final Map<String, GenericContainer<?>> containers = new HashMap<>();
    private final Network network;

    ContainerCluster(Path folder) throws IOException {
        assumeTrue(
                engine != null && DockerClientFactory.instance().isDockerAvailable(),
                "this host has no working container engine, with its command docker or podman");
        network = Network.builder()
                .createNetworkCmdModifier(create -> create.withInternal(true))
                .build();
        SshFiles ssh = SshFiles.create(folder);
        ImageFromDockerfile image = new ImageFromDockerfile("localhost/jmpi-test-host", false)
                .withDockerfileFromBuilder(file -> file.from("debian:12").run(INSTALL));
        try {
            String daemon = "cp " + ssh.client() + " /etc/ssh/ssh_config; " + ssh.daemon();
            start(HEAD, image, folder, daemon);
            NODES.forEach(node -> start(node, image, folder, daemon));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @Override
    public Jmpirun on(String host, Jmpirun command) {
        return command.prefix(engine, "exec", "-i", containers.get(host).getContainerId());
    }

    @Override
    public void close() {
        containers.values().forEach(GenericContainer::stop);
        network.close();
    }

    private void start(String host, ImageFromDockerfile image, Path folder, String daemon) {
        GenericContainer<?> container = new GenericContainer<>(image)
                .withNetwork(network)
                .withNetworkAliases(host)
                .withEnv(Map.of(
                        "TMPDIR", "/dev/shm", "JMPI_NO_BUILD", "1", "JAVA_HOME", System.getProperty("java.home")))
                .withWorkingDirectory(folder.toString())
                .withCommand("sh", "-ec", daemon)
                .withCreateContainerCmdModifier(create ->
                        create.withHostName(host).getHostConfig().withInit(true).withPrivileged(true));
        for (String path : sharedPaths(folder)) {
            container.withFileSystemBind(path, path, BindMode.READ_ONLY);
        }
        containers.put(host, container);
        container.start();
    }

    private static Set<String> sharedPaths(Path folder) {
        Set<String> paths = new LinkedHashSet<>(List.of(
                folder.toString(),
                Jmpirun.ROOT.toString(),
                Libfabrics.cache().toString(),
                System.getProperty("java.home")));
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.isEmpty() && !Path.of(entry).startsWith(Jmpirun.ROOT))
                .forEach(paths::add);
        return paths;
    }

    private static String findCommand() {
        return Jmpirun.command("sh", "-c", "command -v docker || command -v podman").run().lines().stream()
                .findFirst()
                .orElse(null);
    }
}
