package io.jmpi.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import io.jmpi.it.Sandbox;
import io.jmpi.it.Terminal;
import io.jmpi.it.launch.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The distribution archive that has its own JDK. Needs the profile {@code dist}, which {@code bin/test} gives. */
class BundledJdkTest {
    private static final String VERSION = System.getProperty("jmpi.test.version");

    /** Shell text that hides the JDKs of this machine from a host. */
    private static final String HIDE_JAVA = "for jdk in " + System.getProperty("java.home")
            + " /usr/lib/jvm; do [ ! -d $jdk ] || mount -t tmpfs none $jdk; done; ! java -version 2>/dev/null";

    private static final String WHERE = """
            import io.jmpi.*;

            class Where {
                void main() throws Exception {
                    try (Mpi mpi = Mpi.init()) {
                        int[] sum = {mpi.world().rank() + 1};
                        mpi.world().allReduce(MpiBuffer.of(sum), Op.SUM);
                        String host = java.net.InetAddress.getLocalHost().getHostName();
                        IO.println(host + " " + sum[0] + " " + System.getProperty("java.home"));
                    }
                }
            }
            """;

    private static final String FEATURES = """
            import jdk.incubator.vector.*;

            class Features {
                void main() throws Exception {
                    io.jmpi.Mpi.init().close();
                    IO.println(IntVector.broadcast(IntVector.SPECIES_128, 3).reduceLanes(VectorOperators.ADD));
                    IO.println(String.format(java.util.Locale.GERMANY, "%.1f", 1.5));
                    IO.println(java.sql.Date.valueOf("2020-02-03"));
                    IO.println(javax.imageio.ImageIO.getImageReadersByFormatName("png").hasNext());
                    IO.println(javax.net.ssl.SSLContext.getDefault().getProtocol());
                    IO.println(Class.forName("sun.misc.Unsafe").getSimpleName());
                }
            }
            """;

    @TempDir
    static Path home;

    private static Path root;
    private static String firstScreen;

    @TempDir
    Path folder;

    @BeforeAll
    static void unpack() {
        String archive = "jmpi-" + VERSION + "-linux-" + System.getProperty("os.arch") + ".tar.gz";
        Jmpirun.command("tar", "-xzf", Jmpirun.ROOT + "/launcher/target/with-jdk/" + archive, "-C", home.toString())
                .run()
                .assertSuccess();
        root = home.resolve("jmpi-" + VERSION);
        firstScreen = Terminal.command(root + "/bin/jmpi", "--version")
                .env("XDG_CACHE_HOME", home.toString())
                .run()
                .assertSuccess()
                .stdout();
    }

    @Test
    void theFirstCommandShowsItsProgressAndErasesIt() {
        assertThat(firstScreen).matches("(\rMaking class archives[^\r\n]+)+\r +\rjmpi \\Q" + VERSION + "\\E\r\n");
    }

    @Test
    void aSourceFileRunsOnTwoHostsWithNoOtherJava() throws IOException, InterruptedException {
        Path source = Files.writeString(folder.resolve("Where.java"), WHERE);
        try (Cluster cluster = new NamespaceCluster(folder)) {
            for (String node : List.of("node1", "node2")) {
                Processes.assertEventually(
                        "sshd listens on " + node,
                        () -> cluster.on(node, Jmpirun.command("cat", "/proc/net/tcp"))
                                .run()
                                .stdout()
                                .contains(":0016 "));
                cluster.on(node, Jmpirun.command("sh", "-ec", HIDE_JAVA)).run().assertSuccess();
            }

            Result result = cluster.on("node1", jmpirun("-H", "node1,node2", source.toString()))
                    .run();

            assertThat(result.assertSuccess().lines())
                    .containsExactlyInAnyOrder("node1 3 " + root + "/jdk", "node2 3 " + root + "/jdk");
            assertThat(result.stderr()).isEmpty();
        }
    }

    @Test
    void ranksHaveTheDebuggerTheRecorderAndTheUsualLibraries() throws IOException {
        Path source = Files.writeString(folder.resolve("Features.java"), FEATURES);

        Result result = jmpirun("-n", "1", "--add-modules=jdk.incubator.vector")
                .args("-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0")
                .args("-XX:StartFlightRecording=filename=rank.jfr", source.toString())
                .run();

        assertThat(result.assertSuccess().lines())
                .anyMatch(line -> line.startsWith("Listening for transport dt_socket"))
                .containsSequence("12", "1,5", "2020-02-03", "true", "Default", "Unsafe");
        assertThat(RecordingFile.readAllEvents(folder.resolve("rank.jfr"))).isNotEmpty();
    }

    @Test
    void ranksLoadJmpiFromTheClassArchive() {
        jmpirun("-n", "1", "-Xlog:class+load:file=classes.log", "io.jmpi.examples.Hello")
                .run()
                .assertSuccess();

        assertThat(folder.resolve("classes.log")).content().contains("io.jmpi.Mpi source: shared objects file");
    }

    @Test
    void theJdksLicencesTravelWithIt() {
        assertThat(root.resolve("jdk/legal/java.base/ASSEMBLY_EXCEPTION")).isNotEmptyFile();
        assertThat(root.resolve("jdk/legal/jdk.compiler/ASSEMBLY_EXCEPTION")).isNotEmptyFile();
        Path ofDebian = root.resolve("jdk/legal/GPL-2");
        assertThat(Files.exists(ofDebian) ? ofDebian : root.resolve("jdk/legal/java.base/LICENSE"))
                .content()
                .contains("General Public License");
        assertThat(root.resolve("jdk/legal/release")).content().contains("IMPLEMENTOR=");
    }

    /** Plays Kubernetes: two hosts run the manifest's command, with its variables and under its names. */
    @Test
    void theManifestsPodsFormOneJob() throws IOException {
        List<JsonNode> objects = new YAMLMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(root.resolve("deploy/kubernetes.yaml").toFile())
                .readAll();
        JsonNode job = objects.getLast();
        String name = job.at("/metadata/name").asText();
        String service = objects.getFirst().at("/metadata/name").asText();
        assertThat(objects.getFirst().at("/spec/selector/job-name").asText()).isEqualTo(name);
        assertThat(job.at("/spec/template/spec/subdomain").asText()).isEqualTo(service);
        assertThat(job.at("/spec/completions").asInt()).isEqualTo(2);
        assertThat(job.at("/spec/parallelism").asInt()).isEqualTo(2);

        String dns = "echo 192.0.2.1 " + name + "-0." + service + " >>hosts";
        JsonNode container = job.at("/spec/template/spec/containers/0");
        try (Sandbox hosts = Sandbox.withNodes(folder, 2, dns, "touch $node.ready; sleep infinity")) {
            Jmpirun.command("sh", "-c", "until [ -e node1.ready ] && [ -e node2.ready ]; do sleep 0.05; done")
                    .directory(folder)
                    .run();
            try (Running first = hosts.enter("node1", pod(container, 0)).start();
                    Running second = hosts.enter("node2", pod(container, 1)).start()) {
                second.await().assertSuccess();
                assertThat(first.await().assertSuccess().stdout()).contains("rank 0 of 2", "rank 1 of 2");
            }
        }
    }

    private static Jmpirun pod(JsonNode container, int index) {
        Jmpirun pod = Jmpirun.command("env", "-i");
        for (JsonNode variable : container.get("env")) {
            String value = variable.path("value").asText();
            if (!variable.at("/valueFrom/secretKeyRef").isMissingNode()) {
                value = "0123456789abcdef".repeat(4);
            } else if (variable.at("/valueFrom/fieldRef/fieldPath").asText().contains("job-completion-index")) {
                value = Integer.toString(index);
            }
            pod.args(variable.get("name").asText() + "=" + value);
        }
        container.get("command").forEach(word -> pod.args(word.asText().replace("/opt/jmpi", root.toString())));
        return pod;
    }

    private Jmpirun jmpirun(String... arguments) {
        return Jmpirun.command(root + "/bin/jmpirun", arguments)
                .env("XDG_CACHE_HOME", home.toString())
                .directory(folder);
    }
}
