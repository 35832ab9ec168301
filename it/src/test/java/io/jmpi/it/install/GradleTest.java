package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs the project of {@code docs/gradle.md}, in namespaces that have no network and end with the last command. */
@Full
class GradleTest {
    private static final String PAGE = "docs/gradle.md";

    private static final String UNIT_TEST = """
            import static org.junit.jupiter.api.Assertions.*;

            import io.jmpi.*;

            class SumTest {
                @org.junit.jupiter.api.Test
                void ranksAdd() {
                    assertTrue(getClass().getModule().isNativeAccessEnabled());
                    assertTrue(ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent());
                    Mpi.runThreads(3, mpi -> assertEquals(3.0, mpi.world().allReduce(1.0, Op.SUM)));
                }
            }
            """;

    @TempDir
    Path folder;

    @Test
    @Timeout(660)
    void theProjectBuildsPassesItsTestAndRunsUnderJmpirun() throws IOException {
        write("ring/settings.gradle", Manual.blocks(PAGE, "groovy").getFirst());
        write("ring/build.gradle", Manual.blocks(PAGE, "groovy").getLast());
        write(
                "ring/src/main/java/Ring.java",
                Manual.blocks("docs/guide.md", "java").getFirst());
        write("ring/src/test/java/SumTest.java", UNIT_TEST);
        write("home/init.gradle", "startParameter.offline = true\n");
        write(
                "home/gradle.properties",
                "org.gradle.daemon=false\nsystemProp.maven.repo.local="
                        + Published.repositoryWithJmpi(folder.resolve("repository")));
        Path gradle = Libfabrics.cache().resolve("gradle/bin");
        assertThat(gradle.resolve("gradle")).as("what bin/test --full installs").isExecutable();

        Jmpirun.Result result = Jmpirun.command("sh", "-ec", String.join("", Manual.blocks(PAGE, "sh")))
                .prefix("unshare", "--pid", "--kill-child", "--mount-proc")
                .isolated()
                .env("PATH", gradle + ":" + Jmpirun.ROOT.resolve("bin") + ":" + System.getenv("PATH"))
                .env("JAVA_HOME", System.getProperty("java.home"))
                .env("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")
                .env("GRADLE_USER_HOME", folder.resolve("home").toString())
                .directory(folder.resolve("ring"))
                .deadline(Duration.ofMinutes(10))
                .run();

        assertThat(result.assertSuccess().lines())
                .filteredOn(line -> line.startsWith("Rank "))
                .containsExactlyInAnyOrder(
                        "Rank 0 got 3", "Rank 1 got 0", "Rank 2 got 1", "Rank 3 got 2", "Rank 0 got 0");
        assertThat(result.stderr()).doesNotContain("restricted method");
        assertThat(folder.resolve("ring/build/test-results/test/TEST-SumTest.xml"))
                .content()
                .contains("tests=\"1\" skipped=\"0\" failures=\"0\"");
    }

    private void write(String name, String text) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        Files.writeString(folder.resolve(name), text);
    }
}
