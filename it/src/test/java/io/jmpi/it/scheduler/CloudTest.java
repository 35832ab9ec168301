package io.jmpi.it.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Running;
import io.jmpi.it.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plain {@code java} on two hosts, with what AWS Batch or SageMaker would give it. Neither service takes part. */
class CloudTest {
    private static final String SECRET = UUID.randomUUID().toString();

    private static Sandbox sandbox;

    @BeforeAll
    static void openSandbox(@TempDir Path folder) throws IOException {
        sandbox = Sandbox.withNodes(folder, 2, "", "touch $node.up; sleep infinity");
        String bothAreUp = "until [ -e node1.up ] && [ -e node2.up ]; do sleep 0.1; done";
        sandbox.enter(Jmpirun.command("sh", "-c", bothAreUp)).run().assertSuccess();
    }

    @AfterAll
    static void closeSandbox() throws IOException {
        sandbox.close();
    }

    @Test
    void theNodesOfAnAwsBatchJobFormOneJob() {
        Map<String, String> job = Map.of("AWS_BATCH_JOB_NUM_NODES", "2", "AWS_BATCH_JOB_MAIN_NODE_INDEX", "1");

        assertOneJob(
                on("node1").env(job).env("AWS_BATCH_JOB_NODE_INDEX", "1"),
                on("node2")
                        .env(job)
                        .env("AWS_BATCH_JOB_NODE_INDEX", "0")
                        .env("AWS_BATCH_JOB_MAIN_NODE_PRIVATE_IPV4_ADDRESS", "192.0.2.1"));
    }

    /** One container has only SageMaker's file, and the other the variables of its training toolkit. */
    @Test
    void theHostsOfASageMakerJobFormOneJob(@TempDir Path base) throws IOException {
        String hosts = "[\"node1\",\"node2\"]";
        Files.writeString(
                Files.createDirectories(base.resolve("input/config")).resolve("resourceconfig.json"),
                "{\"current_host\": \"node1\", \"hosts\": " + hosts + ", \"network_interface_name\": \"eth0\"}");

        assertOneJob(
                on("node1").env("SAGEMAKER_BASE_DIR", base.toString()),
                on("node2").env("SM_HOSTS", hosts).env("SM_CURRENT_HOST", "node2"));
    }

    private static Jmpirun on(String node) {
        return sandbox.enter(node, Jmpirun.command("env", Task.command("sum", -1)))
                .env("JMPI_SECRET", SECRET)
                .env("JMPI_TRANSPORT", "sm,tcp");
    }

    private static void assertOneJob(Jmpirun first, Jmpirun second) {
        try (Running worker = second.start()) {
            assertThat(first.run().assertSuccess().lines()).containsExactly("rank 0 of 2 has 1");
            assertThat(worker.await().assertSuccess().lines()).containsExactly("rank 1 of 2 has 1");
        }
    }
}
