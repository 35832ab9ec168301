package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import io.jmpi.it.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The scripts in {@code bin}, in a small copy of the checkout whose Maven is a mock that copies the real jars. */
class CheckoutTest {
    private static final String MAVEN = """
            #!/bin/sh
            echo built >> ../builds
            cat
            echo "Maven's chatter"
            [ ! -e ../broken ] || exit 1
            echo "[INFO] Building jmpi-sys 1.0       [2/10]"
            sleep 0.5
            while [ -e ../hold ]; do sleep 0.05; done
            cp -R "$REAL_JARS" launcher/target/
            """;

    @TempDir
    Path folder;

    private Path checkout;
    private Path source;

    @BeforeEach
    void copyCheckout() throws IOException {
        checkout = folder.resolve("a=b checkout");
        source = Files.createDirectories(checkout.resolve("launcher/src/main")).resolve("Source.java");
        Files.createFile(source);
        Files.createFile(checkout.resolve("pom.xml"));
        Files.createFile(checkout.resolve("launcher/pom.xml"));
        Jmpirun.command("cp", "-R", "bin", "scripts", checkout.toString())
                .directory(Jmpirun.ROOT)
                .run()
                .assertSuccess();

        Path tools = Files.createDirectory(folder.resolve("tools"));
        Files.writeString(tools.resolve("mvn"), MAVEN);
        Files.setPosixFilePermissions(tools.resolve("mvn"), PosixFilePermissions.fromString("rwx------"));
        Files.createSymbolicLink(tools.resolve("link"), Path.of("..", "a=b checkout", "bin", "jmpirun"));
    }

    private Jmpirun jmpirun(String... args) {
        return withMockMaven(Jmpirun.command(folder.resolve("tools/link").toString(), args));
    }

    private Jmpirun withMockMaven(Jmpirun command) {
        return command.env("JMPI_NO_BUILD", null)
                .env("JMPI_NO_ARCHIVES", "1")
                .env("PATH", folder.resolve("tools") + ":" + System.getenv("PATH"))
                .env("REAL_JARS", Jmpirun.ROOT.resolve("launcher/target/lib").toString())
                .directory(folder);
    }

    private List<String> builds() throws IOException {
        return Files.readAllLines(folder.resolve("builds"));
    }

    @Test
    void theFirstJobBuildsQuietlyAndKeepsItsStdin() {
        Result result =
                jmpirun("-n", "1").program(Plain.class, "stdin").stdin("12345").run();

        assertThat(result).isEqualTo(new Result(0, "0 read 5\n", "Building jmpi in " + checkout + " ...\n"));
    }

    @Test
    void aTerminalShowsHowFarTheBuildIs() throws IOException {
        Path hold = Files.createFile(folder.resolve("hold"));
        try (Running build = withMockMaven(Terminal.command("tools/link", "--version"))
                .prefix("sh", "-c", "\"$@\" >&2", "sh")
                .start()) {
            build.awaitError(0, "Maven is at module 2 of 10");
            Files.delete(hold);

            assertThat(build.await().assertSuccess().stderr())
                    .doesNotContain("chatter")
                    .containsPattern("\r +\rjmpi \\d");
        }
    }

    @Test
    void twoCommandsAtOnceShareABuildAndOnlyAChangeCausesAnother() throws IOException {
        try (Running first = jmpirun("--version").start();
                Running second = jmpirun("--version").start()) {
            first.await().assertSuccess();
            second.await().assertSuccess();
        }
        assertThat(jmpirun("--version").run().stderr()).isEmpty();
        assertThat(builds()).hasSize(1);

        Files.writeString(source, "edited");
        jmpirun("--version").env("JMPI_NO_BUILD", "1").run().assertSuccess();
        assertThat(builds()).hasSize(1);
        jmpirun("--version").run().assertSuccess();
        assertThat(builds()).hasSize(2);

        Files.delete(source);
        jmpirun("--version").run().assertSuccess();
        assertThat(builds()).hasSize(3);
    }

    @Test
    void aBuildDoesNotWriteToTheJarsThatARunningJobHasOpen() throws IOException {
        Path jar =
                Files.createDirectories(checkout.resolve("launcher/target/lib")).resolve("jmpi-launcher.jar");
        Files.setLastModifiedTime(Files.writeString(jar, "the old build"), FileTime.fromMillis(0));

        try (InputStream open = Files.newInputStream(jar)) {
            jmpirun("--version").run().assertSuccess();

            assertThat(open).hasContent("the old build");
        }
    }

    @Test
    void aFailedBuildShowsItsLogAndIsTriedAgain() throws IOException {
        Files.createFile(folder.resolve("broken"));
        assertThat(jmpirun("--version").run().assertExitCode(2).stderr())
                .contains("Maven's chatter", "build of jmpi failed");

        Files.delete(folder.resolve("broken"));
        jmpirun("--version").run().assertSuccess();
    }

    @Test
    void anOlderJavaHomeIsPassedOver() throws IOException {
        Path old = folder.resolve("jdk-17");
        Files.createDirectories(old.resolve("bin"));
        Files.copy(Path.of("/bin/false"), old.resolve("bin/java"));
        Files.copy(Path.of("/bin/false"), old.resolve("bin/javac"));
        Files.writeString(old.resolve("release"), "JAVA_VERSION=\"17.0.2\"\n");

        Result result = Jmpirun.of("--version")
                .env("JAVA_HOME", old.toString())
                .env("PATH", Path.of(Jmpirun.JAVA).getParent() + ":" + System.getenv("PATH"))
                .run();

        assertThat(result.assertSuccess().stdout()).startsWith("jmpi ");
    }
}
