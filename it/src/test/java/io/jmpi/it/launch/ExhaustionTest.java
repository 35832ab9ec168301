package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Ranks that have no heap or no threads left. */
class ExhaustionTest {
    /** The rank may survive, or one of jmpi's threads may need the heap. Either way it must not just fall silent. */
    @Test
    void aFullHeapIsNotMistakenForAFrozenRank() {
        Result result = Jmpirun.of("-n", "2", "-Xmx32m", "-XX:+UseSerialGC", "-Djmpi.failure.seconds=3")
                .program(Exhausted.class, "heap")
                .run();

        assertThat(result.stderr()).doesNotContain("no sign of life");
        if (result.exitCode() != 0) {
            assertThat(result.stderr()).contains("rank 1").containsAnyOf("OutOfMemoryError", "heap is full");
        }
    }

    /** The limit does not bind root, and counts all threads of a user, so the JVM runs as a user that has no others. */
    @Test
    void whicheverThreadCannotStartTheJobFailsWithThatCause(@TempDir Path folder) {
        assumeTrue(System.getProperty("user.name").equals("root"), "only root can become another user");
        String user = Long.toString(100_000 + ProcessHandle.current().pid());
        // That user may be unable to read the checkout.
        Jmpirun.command("cp", "-rL", "launcher/target/lib", "it/target/test-classes", folder.toString())
                .directory(Jmpirun.ROOT)
                .run()
                .assertSuccess();
        Jmpirun.command("chmod", "-R", "a+rX", folder.toString()).run().assertSuccess();
        Result result = Jmpirun.java("-XX:+UseSerialGC", "-XX:-UseDynamicNumberOfCompilerThreads", "-XX:-UsePerfData")
                .args("-Xlog:disable", "-cp", "lib/*:test-classes", Exhausted.class.getName(), "threads")
                .directory(folder)
                .prefix("setpriv", "--reuid=" + user, "--regid=" + user, "--clear-groups")
                .prefix("prlimit", "--nproc=50")
                .run();

        List<String> results = result.assertSuccess().lines();
        assertThat(results).filteredOn("result: success"::equals).hasSize(2);
        assertThat(results)
                .filteredOn(line -> !line.equals("result: success"))
                .hasSizeGreaterThan(4)
                .allSatisfy(line -> assertThat(line).contains("unable to create native thread"));
    }
}
