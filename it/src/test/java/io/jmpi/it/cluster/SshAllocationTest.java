package io.jmpi.it.cluster;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Running;
import io.jmpi.it.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jobs whose hosts come from a scheduler's variables. Only node2 runs sshd, and only on port 2222. */
class SshAllocationTest {
    @TempDir
    static Path folder;

    private static Sandbox sandbox;

    @BeforeAll
    static void openSandbox() throws IOException {
        assumeTrue(Sandbox.ROOT, "sshd changes its user, which only root may do");
        SshFiles ssh = SshFiles.create(folder);
        Files.writeString(folder.resolve("nsswitch.conf"), "passwd: files\ngroup: files\nhosts: files\n");
        sandbox = Sandbox.withNodes(
                folder,
                2,
                "mount --bind " + ssh.client() + " /etc/ssh/ssh_config; mount --bind nsswitch.conf /etc/nsswitch.conf",
                "touch $node.up; [ $node = node2 ] || sleep infinity; " + ssh.daemon() + " -p 2222");
        String ready = "until [ -e node1.up ] && ssh -p 2222 node2 true; do sleep 0.1; done";
        sandbox.enter(Jmpirun.command("sh", "-c", ready)).run().assertSuccess();
    }

    @AfterAll
    static void closeSandbox() throws IOException {
        if (sandbox != null) {
            sandbox.close();
        }
    }

    /** The launcher is a worker too, under a full name that never resolves here. */
    @Test
    void kubeflowsWorkersMayResolveLate() throws IOException {
        Path hosts = Files.writeString(folder.resolve("mpijob"), "node1.pi.ns.svc slots=1\nworker.pi.ns.svc slots=1\n");
        try (Running job = onNode1()
                .env("KUBERNETES_SERVICE_HOST", "192.0.2.254")
                .env("OMPI_MCA_orte_default_hostfile", hosts.toString())
                .env("OMPI_MCA_plm_rsh_args", "-o ConnectionAttempts=10 -p 2222")
                .start()) {
            job.awaitError(0, "worker.pi.ns.svc: waiting for this name to resolve");
            Files.writeString(folder.resolve("hosts"), "192.0.2.2 worker.pi.ns.svc\n", APPEND);

            assertBothNodesRan(job.await());
        }
    }

    @Test
    void aFullNameMayMeanThisHostAndAPortReachesSsh() throws IOException {
        Files.writeString(folder.resolve("hosts"), "192.0.2.1 node1.example\n", APPEND);
        Path hosts = Files.writeString(folder.resolve("nodefile"), "node1.example\nnode2 port=2222\n");

        assertBothNodesRan(onNode1().env("PBS_NODEFILE", hosts.toString()).run());
    }

    private static Jmpirun onNode1() {
        return sandbox.enter("node1", Jmpirun.of("--transport", "sm,tcp").program(Workload.class, "routes"));
    }

    private static void assertBothNodesRan(Jmpirun.Result result) {
        assertThat(result.assertSuccess().lines())
                .containsExactlyInAnyOrder("0 node1 [self, tcp]", "1 node2 [tcp, self]");
    }
}
