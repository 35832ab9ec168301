package io.jmpi.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Network;
import io.jmpi.it.launch.Plain;
import io.jmpi.it.launch.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Jobs that {@code jmpirun} starts by ssh. After each, nothing may be left on any host. */
abstract class ClusterContract {
    private static final String IMPATIENT = "-Djmpi.failure.seconds=6";

    private static final String CUT = """
            table inet cut {
                chain in { type filter hook input priority 0; iifname != "lo" drop; }
                chain out { type filter hook postrouting priority 0; oifname != "lo" drop; }
            }
            """;

    @TempDir
    Path folder;

    private Cluster cluster;

    /** The process ids of a rank and its agent, on their host. */
    private record Busy(String rank, String agent) {}

    abstract Cluster open(Path folder) throws IOException;

    static Stream<Network> networks() {
        Stream<Network> fabrics = Libfabrics.all().stream()
                .map(installed -> Network.ofiTcp()
                        .with(
                                installed.toString(),
                                Map.of("libfabric", installed.library().toString())))
                .skip(Network.FULL ? 0 : 1);
        return Stream.concat(Stream.of(Network.tcp()), fabrics);
    }

    static Stream<Network> networksForFaults() {
        return networks().limit(Network.FULL ? Long.MAX_VALUE : 1);
    }

    static Stream<String> signals() {
        return Stream.of("KILL", "INT", "TERM").limit(Network.FULL ? 3 : 2);
    }

    @BeforeEach
    void openCluster() throws IOException, InterruptedException {
        cluster = open(folder);
        for (String node : Cluster.NODES) {
            Processes.assertEventually(
                    "sshd listens on " + node,
                    () -> shell(node, "cat /proc/net/tcp").stdout().contains(":0016 "));
        }
    }

    @AfterEach
    void nothingIsLeft() throws IOException, InterruptedException {
        try (Cluster _ = cluster) {
            if (cluster != null) {
                Processes.assertEventually(
                        "no process or file is left", () -> leftovers().isEmpty());
            }
        }
    }

    @ParameterizedTest
    @MethodSource("networks")
    void threeHostsWithTwoRanksEach(Network network) throws IOException {
        Path hosts = Files.writeString(folder.resolve("hostfile"), "node1 slots=2\r\nroot@node2:2\r\nnode3\r\nnode3");

        Result result = onHead(job(network, "--hostfile", hosts.toString()).program(Workload.class, "everything"));

        assertThat(result.assertSuccess().lines())
                .containsExactlyInAnyOrderElementsOf(routes(Cluster.NODES, 2, network.transport()));
        assertThat(result.stderr()).isEmpty();
    }

    /** The launcher's own host takes part, and its name means loopback there. Nothing is chosen by hand. */
    @Test
    void ranksAdvertiseAnAddressThatWorks() {
        Result result = cluster.on("node1", Jmpirun.of("-H", "node1,node2").program(Workload.class, "routes"))
                .run();

        assertThat(result.assertSuccess().lines())
                .containsExactlyInAnyOrderElementsOf(routes(List.of("node1", "node2"), 1, "ofi/tcp"));
    }

    @Test
    @Full
    void aSettingOverridesThatAddress() {
        Result result = onHead(
                job(Network.tcp(), "-H", "node1,node2", "-Djmpi.address=lo").program(Workload.class, "routes"));

        assertThat(result.assertExitCode(1).stderr()).contains("PeerFailedException", "127.0.0.1");
    }

    @Test
    void argumentsVariablesAndInputArriveUnchangedFromAnEmptyEnvironment() throws IOException {
        Path classes = folder.resolve("class path's");
        Jmpirun.command("cp", "-R", Jmpirun.ROOT + "/it/target/test-classes", classes.toString())
                .run()
                .assertSuccess();
        List<String> words = List.of("two  words", "", "$(touch /dev/shm/x)", "it's \"so\"", "a\\b;*", "-n");
        Jmpirun job = Jmpirun.of("--tag-output", "-x", "SHAPE=`a b`", "-H", "node1", "-cp", classes.toString())
                .args(Plain.class.getName(), "stdin", ":", "-H", "node2", "-Dcolour=a 'b'", "-cp", classes.toString())
                .args(Plain.class.getName(), "describe")
                .args(words.toArray(String[]::new))
                .prefix(
                        "env",
                        "-i",
                        "PATH=/usr/bin:/bin",
                        "JMPI_NO_BUILD=1",
                        "JAVA_HOME=" + System.getProperty("java.home"))
                .stdin("x".repeat(300_000));

        assertThat(onHead(job).assertSuccess().lines())
                .containsExactlyInAnyOrder(
                        "[1,0]<stdout>: 0 read 300000",
                        "[1,1]<stdout>: rank 1 of 2 args=" + words + " property=a 'b' variable=`a b` assertions=false");
    }

    @Test
    void aFileThatAHostLacksIsNamedWithTheHost() {
        shell(Cluster.HEAD, "mkdir '/dev/shm/my classes'").assertSuccess();

        Result result = onHead(Jmpirun.of("-H", "node2", "-cp", "/dev/shm/my classes", "Main"));

        shell(Cluster.HEAD, "rmdir '/dev/shm/my classes'");
        assertThat(result.assertExitCode(2).stderr())
                .hasLineCount(1)
                .contains("on node2, there is no class Main", "/dev/shm/my classes does not exist");
    }

    @Test
    void aHostThatRefusesTheLoginEndsTheJob() {
        Result result = onHead(Jmpirun.of("-H", "node1,absent@node2").program(Workload.class, "routes"));

        assertThat(result.assertExitCode(2).stderr())
                .contains(
                        "node2: absent@node2: Permission denied",
                        "cannot start rank 1 on node2: ssh exited with code 255");
    }

    @Test
    @Full
    void aHostThatNeverAnswersEndsTheJob() {
        cut("node2");

        Result result = onHead(Jmpirun.of("-H", "node1,node2", "--rsh", "ssh -o ConnectTimeout=100")
                .program(Plain.class, "linger"));

        assertThat(result.assertExitCode(2).stderr()).contains("cannot start rank 1 on node2: ");
    }

    @Test
    @Full
    void aRemoteExceptionIsShownOnce() {
        Result result = onHead(job(Network.tcp(), "-H", "node1,node2,node3").program(Workload.class, "throw"));

        assertThat(result.assertExitCode(1).stderr())
                .containsOnlyOnce("Exception in thread")
                .endsWith("jmpirun: rank 1 on node2 threw java.lang.IllegalStateException: planted\n");
    }

    @ParameterizedTest
    @MethodSource("networksForFaults")
    void aKilledRankIsNamed(Network network) {
        try (Running job = churn(network)) {
            signal("node2", "KILL", awaitBusy(job).rank());

            assertThat(job.await().assertExitCode(137).stderr())
                    .hasLineCount(1)
                    .startsWith("jmpirun: rank 1 on node2 exited with code 137");
        }
    }

    @ParameterizedTest
    @MethodSource("networksForFaults")
    void aKilledAgentIsNamedWithItsRanks(Network network) {
        try (Running job = churn(network)) {
            signal("node2", "KILL", awaitBusy(job).agent());

            assertThat(job.await().assertExitCode(1).stderr())
                    .hasLineCount(1)
                    .startsWith("jmpirun: lost node2 with rank 1: its agent has died");
        }
    }

    @ParameterizedTest
    @MethodSource("networksForFaults")
    void aFrozenRankIsNamed(Network network) {
        try (Running job = churn(network, IMPATIENT)) {
            signal("node2", "STOP", awaitBusy(job).rank());

            assertThat(job.await().assertExitCode(1).stderr())
                    .hasLineCount(1)
                    .startsWith("jmpirun: rank 1 on node2 failed: it has given no sign of life");
        }
    }

    /** The link stays cut, so the host must clear itself up. Its agent and its rank fall silent together. */
    @ParameterizedTest
    @MethodSource("networksForFaults")
    void aHostThatIsCutOffIsNamed(Network network) {
        try (Running job = churn(network, IMPATIENT)) {
            awaitBusy(job);
            cut("node2");

            assertThat(job.await().assertExitCode(1).stderr())
                    .containsPattern("jmpirun: (lost node2 with rank 1|rank 1 on node2 failed): it has given no sign");
        }
    }

    @ParameterizedTest
    @MethodSource("networksForFaults")
    void aRankThatIsPausedForTenSecondsSurvives(Network network) throws IOException, InterruptedException {
        try (Running job = churn(network)) {
            Busy busy = awaitBusy(job);
            signal("node2", "STOP", busy.rank());
            Thread.sleep(Duration.ofSeconds(10));
            Files.createFile(folder.resolve("stop"));
            signal("node2", "CONT", busy.rank());

            assertThat(job.await().assertSuccess().lines()).containsAll(routes(Cluster.NODES, 1, network.transport()));
        }
    }

    @Test
    @Full
    void aLauncherThatWasSuspendedForTooLongBlamesNoRank() throws InterruptedException {
        try (Running job = startLingering(IMPATIENT)) {
            String launcher = awaitLingering(job);
            signal(Cluster.HEAD, "STOP", launcher);
            Processes.assertEventually(
                    "the agents give up", () -> leftovers().stream().noneMatch(line -> line.startsWith("node")));
            signal(Cluster.HEAD, "CONT", launcher);

            assertThat(job.await().assertExitCode(1).stderr()).contains("ended because jmpirun has given no sign");
        }
    }

    /** These ranks never join, hold out against TERM and have children, so only their agents can end them. */
    @ParameterizedTest
    @MethodSource("signals")
    void aSignalToTheLauncherEndsAllRanks(String name) {
        try (Running job = startLingering()) {
            String launcher = awaitLingering(job);
            assertThat(leftovers()).anyMatch(line -> line.startsWith("node2 sleep 300"));
            signal(Cluster.HEAD, name, launcher);

            Result result = job.await();
            if (!name.equals("KILL")) {
                assertThat(result.stderr()).isEqualTo("jmpirun: got a signal, and ended all ranks\n");
                assertThat(leftovers()).noneMatch(line -> line.contains("Plain"));
            }
        }
    }

    private Running startLingering(String... options) {
        Jmpirun command = Jmpirun.of(options)
                .args("-H", "node1,node2")
                .program(Plain.class, "linger")
                .prefix("env", "--default-signal", "sh", "-c", "echo launcher $$; exec \"$@\"", "sh")
                // Between the launcher and nsenter, which would stop when its child does.
                .prefix("sh", "-c", "\"$@\"; exit", "sh");
        return cluster.on(Cluster.HEAD, command).start();
    }

    /** Returns the launcher's process id. */
    private static String awaitLingering(Running job) {
        job.awaitLines("ready", 2);
        return job.awaitLines("launcher", 1).getFirst().split(" ")[1];
    }

    private static Jmpirun job(Network network, String... options) {
        return Jmpirun.of("--transport", "sm," + network.settings().get("transport"), "-XX:TieredStopAtLevel=1")
                .args(network.options())
                .args(options);
    }

    private static List<String> routes(List<String> hosts, int perHost, String between) {
        int size = hosts.size() * perHost;
        return IntStream.range(0, size)
                .mapToObj(rank -> rank + " " + hosts.get(rank / perHost) + " "
                        + IntStream.range(0, size)
                                .mapToObj(peer ->
                                        peer == rank ? "self" : peer / perHost == rank / perHost ? "sm" : between)
                                .toList())
                .toList();
    }

    private Running churn(Network network, String... options) {
        Jmpirun job = job(network, options)
                .args("-H", String.join(",", Cluster.NODES))
                .program(Workload.class, "churn", folder.resolve("stop").toString());
        return cluster.on(Cluster.HEAD, job).start();
    }

    /** Waits for all ranks, and describes rank 1. */
    private static Busy awaitBusy(Running job) {
        job.awaitLines("busy", Cluster.NODES.size());
        String[] words = job.awaitLines("busy 1 ", 1).getFirst().split(" ");
        return new Busy(words[2], words[3]);
    }

    private Result onHead(Jmpirun command) {
        return cluster.on(Cluster.HEAD, command).run();
    }

    private Result shell(String host, String script) {
        return cluster.on(host, Jmpirun.command("sh", "-c", script)).run();
    }

    private void signal(String host, String name, String pid) {
        shell(host, "kill -s " + name + " " + pid).assertSuccess();
    }

    private void cut(String host) {
        cluster.on(host, Jmpirun.command("/usr/sbin/nft", "-f", "-").stdin(CUT))
                .run()
                .assertSuccess();
    }

    /** JVMs, reapers, remote shells, the children of ranks, and files. */
    private List<String> leftovers() {
        List<String> left = new ArrayList<>();
        for (String host :
                Stream.concat(Stream.of(Cluster.HEAD), Cluster.NODES.stream()).toList()) {
            shell(host, "ps -eww -o args=; find /dev/shm -mindepth 1").assertSuccess().lines().stream()
                    .filter(line -> line.matches("(\\S*/java |/bin/sh -s |ssh |sleep 300|/dev/shm/).*"))
                    .forEach(line -> left.add(host + " " + line));
        }
        return left;
    }
}
