package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs whose ranks communicate. */
class JobTest {
    @TempDir
    Path folder;

    @Test
    void theFirstCommandOfTheReadmeWorks() {
        Result result = Jmpirun.of("-n", "4", "examples/src/main/java/io/jmpi/examples/Hello.java")
                .directory(Jmpirun.ROOT)
                .run()
                .assertSuccess();

        assertThat(result.lines()).hasSize(4);
        assertThat(result.stderr()).isEmpty();
    }

    @Test
    void twoJobsRunAtOnceAndTheEndOfOneSparesTheOther() {
        try (Running first = Jmpirun.of("-n", "2").program(Ranks.class, "wait").start()) {
            first.awaitLines("ready", 2);

            assertThat(Jmpirun.of("-n", "5").program(Ranks.class, "sum").run())
                    .isEqualTo(new Result(0, "sum 10 over sm\n", ""));

            first.signal("TERM");
            assertThat(first.await().assertExitCode(143).stderr())
                    .containsOnlyOnce("jmpirun:")
                    .endsWith("jmpirun: got a signal, and ended all ranks\n");
        }
    }

    @Test
    void optionsOutrankPropertiesAndVariables() {
        Result result = Jmpirun.of("-n", "2", "--transport", "ofi", "--provider", "tcp", "-Djmpi.transport=sm")
                .env("JMPI_PROVIDER", "shm")
                .program(Ranks.class, "sum")
                .run();

        assertThat(result.assertSuccess().stdout()).startsWith("sum 1 over ofi/tcp");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"--transport=pigeon", "--provider=pigeon", "-Djmpi.transport=pigeon", "-xJMPI_TRANSPORT=pigeon"})
    void aBadSettingIsRefusedBeforeAnyRankStarts(String option) {
        Result result = Jmpirun.of("-n", "2", option)
                .program(Plain.class, "describe")
                .run()
                .assertExitCode(2);

        assertThat(result.stderr()).hasLineCount(1).contains("pigeon");
        assertThat(result.stdout()).isEmpty();
    }

    @Test
    void killingTheLauncherLeavesNoRegionOfTheShmProvider() throws InterruptedException {
        try (Running job = Jmpirun.of("-n", "2", "--transport", "ofi", "--provider", "shm")
                .program(Ranks.class, "wait")
                .env("TMPDIR", folder.toString())
                .start()) {
            job.awaitLines("ready", 2);
            String prefix = folder.toFile().list()[0].replaceFirst("-0$", "");
            List<Long> processes =
                    job.process().descendants().map(ProcessHandle::pid).toList();
            assertThat(regions(prefix)).hasSize(2);

            job.signal("KILL");

            Processes.assertEventually(
                    "all processes end", () -> processes.stream().allMatch(Processes::isGone));
            assertThat(regions(prefix)).isEmpty();
        }
    }

    @Test
    void theTicketIsInNoCommandLineOrFile() throws IOException {
        try (Running job = Jmpirun.of("-n", "1")
                .program(Ranks.class, "wait")
                .env("TMPDIR", folder.toString())
                .start()) {
            String secret = job.awaitLines("ready", 1).getFirst().replaceFirst(".*/", "");
            assertThat(secret).matches("\\p{XDigit}{64}");

            for (ProcessHandle process : job.process().descendants().toList()) {
                assertThat(Files.readString(Path.of("/proc/" + process.pid() + "/cmdline")))
                        .doesNotContain(secret);
            }
            try (Stream<Path> files = Files.walk(folder)) {
                assertThat(files.filter(Files::isRegularFile)).isEmpty();
            }
            job.signal("TERM");
            assertThat(job.await().stderr()).doesNotContain(secret);
        }
    }

    @Test
    void anOrdinaryUserCanRunAJobFromAReadOnlyCopy() throws IOException {
        Jmpirun.command(
                        "cp",
                        "-R",
                        "--parents",
                        "pom.xml",
                        "bin",
                        "scripts",
                        "launcher/target/lib",
                        "it/target/test-classes",
                        folder.toString())
                .directory(Jmpirun.ROOT)
                .run()
                .assertSuccess();
        Jmpirun.command("chmod", "-R", "a+rX", folder.toString()).run().assertSuccess();
        Jmpirun job = Jmpirun.command(
                        "bin/jmpirun", "-n", "2", "-cp", "it/target/test-classes", Ranks.class.getName(), "sum")
                .directory(folder)
                .prefix("env");
        if (Files.getAttribute(folder, "unix:uid").equals(0)) {
            job.prefix("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");
        }

        assertThat(job.run()).isEqualTo(new Result(0, "sum 1 over sm\n", ""));
    }

    private static List<String> regions(String prefix) {
        return Stream.of(Path.of("/dev/shm").toFile().list())
                .filter(name -> name.startsWith(prefix))
                .toList();
    }
}
