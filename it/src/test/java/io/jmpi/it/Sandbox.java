package io.jmpi.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Namespaces for launchers that listen on every interface: a network with only loopback, and processes that all end
 * when this is closed or the JVM dies.
 */
public final class Sandbox implements AutoCloseable {
    public static final boolean ROOT = "root".equals(System.getProperty("user.name"));

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** JVMs name their files of counters after process ids, which repeat from one namespace to the next. */
    private static final String OWN_FILES = "mount -t tmpfs none /dev/shm; mkdir -p /tmp/hsperfdata_root;"
            + " mount -t tmpfs -o mode=755 none /tmp/hsperfdata_root";

    /** The shell is the first process of the PID namespace, and lasts as long as the pipe from this JVM. */
    private static final String SCRIPT = """
            PATH=$PATH:/usr/sbin:/sbin
            {
                ip link set lo up
                hostname localhost
                %s
            %s
            } >&2
            echo ready
            cat >/dev/null
            """;

    /**
     * The addresses are from a range that is kept for documentation. Every host also has a bridge that leads nowhere,
     * with one and the same address, as a container engine leaves it.
     */
    private static final String NETWORK = """
            hostname head
            mount -t tmpfs none /run
            printf '127.0.0.1 localhost\\n192.0.2.254 head\\n' >hosts
            mount --bind hosts /etc/hosts
            add_idle_bridge() {
                ip "$@" link add docker0 type bridge
                ip "$@" link add stub type veth peer name stub-end
                ip "$@" address add 172.17.0.1/16 dev docker0
                ip "$@" link set stub master docker0 up
                ip "$@" link set stub-end up
                ip "$@" link set docker0 up
            }
            add_idle_bridge
            ip link add switch type bridge
            ip address add 192.0.2.254/24 dev switch
            ip link set switch up
            nodes=$(seq -f node%%g %d)
            for node in $nodes; do
                echo "192.0.2.${node#node} $node" >>hosts
                ip netns add $node
                add_idle_bridge -n $node
                ip link add to-$node type veth peer name eth0 netns $node
                ip link set to-$node master switch up
                ip -n $node address add 192.0.2.${node#node}/24 dev eth0
                ip -n $node link set eth0 up
                ip -n $node link set lo up
            done
            %s
            for node in $nodes; do
                node=$node nsenter --net=/run/netns/$node unshare -mpuf --mount-proc \\
                    sh -ec 'hostname $node; %s; %s; exit' &
                echo $! >$node.holder
            done
            """;

    private final Path folder;
    private final Process holder;

    /** Runs the shell lines {@code setUp} in {@code folder}, as the namespaces' root. */
    public Sandbox(Path folder, String setUp) throws IOException {
        Prerequisite.NAMESPACES.assume();
        this.folder = folder;
        Path log = folder.resolve("sandbox.log");
        String namespaces = ROOT ? "-mnpuf" : "-rmnpuf";
        holder = new ProcessBuilder(
                        "unshare",
                        namespaces,
                        "--mount-proc",
                        "--kill-child",
                        "sh",
                        "-ec",
                        SCRIPT.formatted(OWN_FILES, setUp))
                .directory(folder.toFile())
                .redirectError(log.toFile())
                .start();
        if (!"ready".equals(holder.inputReader(UTF_8).readLine())) {
            close();
            throw new AssertionError("the sandbox did not start:\n" + Files.readString(log));
        }
    }

    /**
     * Adds the hosts {@code node1}, {@code node2} and so on, at 192.0.2.1 and up, each with its own name, processes and
     * {@code /dev/shm}. The sandbox itself is the host {@code head}. All share the file system.
     *
     * @param daemon shell text, without single quotes, that each node runs after {@code setUp} and for good
     */
    public static Sandbox withNodes(Path folder, int nodes, String setUp, String daemon) throws IOException {
        return new Sandbox(folder, NETWORK.formatted(nodes, setUp, OWN_FILES, daemon));
    }

    /** Makes {@code command} run on one of those nodes. */
    public Jmpirun enter(String node, Jmpirun command) {
        String script = "id=$(cat $0.holder); exec nsenter -t $id -m -n -u --pid=/proc/$id/ns/pid_for_children \"$@\"";
        return enter(command.prefix("sh", "-c", script, node));
    }

    /** Makes {@code command} run inside, in the sandbox's folder. */
    public Jmpirun enter(Jmpirun command) {
        long first = holder.children().findFirst().orElseThrow().pid();
        if (!ROOT) {
            command.prefix("--user", "--preserve-credentials");
        }
        return command.prefix("nsenter", "--target", Long.toString(first), "-m", "-n", "-p", "-u", "--wd")
                .env("TMPDIR", folder.toString())
                .env("FI_TCP_IFACE", null);
    }

    /** Fails unless every JVM inside ends without further help. */
    public void assertNoJvmIsLeft() throws InterruptedException {
        long start = System.nanoTime();
        List<String> left = jvms();
        while (!left.isEmpty()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new AssertionError("these JVMs outlived their job: " + left);
            }
            Thread.sleep(100);
            left = jvms();
        }
    }

    private List<String> jvms() {
        return enter(Jmpirun.command("ps", "-e", "-o", "stat=,pid=,comm=")).run().assertSuccess().lines().stream()
                .filter(line -> line.endsWith(" java") && !line.startsWith("Z"))
                .toList();
    }

    @Override
    public void close() throws IOException {
        holder.getOutputStream().close();
        try {
            if (!holder.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                throw new AssertionError("the sandbox's processes did not end");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            holder.destroyForcibly();
        }
    }
}
