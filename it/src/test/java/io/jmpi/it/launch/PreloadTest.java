package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Random;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The other host has a home of its own, and an empty file system where the launcher has its project. */
class PreloadTest {
    @TempDir
    Path folder;

    private Path project;
    private Path home;

    @BeforeEach
    void createHosts() throws IOException {
        project = Files.createDirectories(folder.resolve("launcher/my project"));
        home = Files.createDirectory(folder.resolve("home"));
        Files.writeString(folder.resolve("rsh"), """
                shift; cd "$(dirname "$0")/home"
                exec unshare -m sh -ec 'mount -t tmpfs none ../launcher; exec "$@"' sh "$@"
                """);
    }

    private Result run(String... args) {
        return Jmpirun.of("--rsh", "sh " + folder.resolve("rsh"), "-H", "far")
                .args(args)
                .isolated()
                .directory(project)
                .run();
    }

    @Test
    void aJarTravelsWithWhatItsManifestNames() throws IOException {
        String classes = Jmpirun.ROOT.resolve("it/target/test-classes").toString();
        Path library = Files.createDirectory(project.resolve("lib")).resolve("the library.jar");
        Path manifest = Files.writeString(
                folder.resolve("manifest"),
                "Main-Class: " + Plain.class.getName() + "\nClass-Path: lib/the%20library.jar\n");
        ToolProvider jar = ToolProvider.findFirst("jar").orElseThrow();
        String plain = Plain.class.getName().replace('.', '/') + ".class";
        jar.run(System.out, System.err, "cf", library.toString(), "-C", classes, plain);
        jar.run(System.out, System.err, "cfm", project + "/app.jar", manifest.toString());

        assertThat(run("-jar", "app.jar", "stdin").assertExitCode(2).stderr()).contains("there is no file");
        assertThat(run("--preload-classpath", "-jar", "app.jar", "stdin")).isEqualTo(new Result(0, "0 read 0\n", ""));
        assertThat(run("--preload-classpath", "-cp", "lib/*", Plain.class.getName(), "stdin"))
                .isEqualTo(new Result(0, "0 read 0\n", ""));
        assertThat(home).isEmptyDirectory();
    }

    @Test
    void filesAreInTheWorkingDirectoryAndOnlyWhatTheJobWroteStays() throws IOException {
        byte[] weights = new byte[(1 << 20) + 1];
        new Random(1).nextBytes(weights);
        Files.createDirectories(project.resolve("data/it's $(here)"));
        Files.write(project.resolve("data/it's $(here)/weights"), weights);
        Files.createFile(project.resolve("data/empty"));
        Files.createDirectory(project.resolve("data/output"));
        Path log = Files.writeString(folder.resolve("launcher/log"), "begun\n");
        Path script = Files.writeString(
                project.resolve("run.sh"),
                "#!/bin/sh -e\nls data/output; cat data/empty data/*/weights > result; echo ended >> log\n");
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));

        run("--preload-files", "run.sh,data," + log, "./run.sh").assertSuccess();

        assertThat(home.toFile().list()).containsExactlyInAnyOrder("result", "log");
        assertThat(home.resolve("result")).hasBinaryContent(weights);
        assertThat(home.resolve("log")).hasContent("begun\nended");
    }

    @Test
    void aFileThatIsThereAlreadyIsNeitherReplacedNorRemoved() throws IOException {
        Files.writeString(project.resolve("same"), "one");
        Files.writeString(home.resolve("same"), "one");
        Files.writeString(project.resolve("other"), "new");
        Files.writeString(home.resolve("other"), "old");

        Result result = run("--preload-files", "same,other", "true");

        assertThat(result.assertExitCode(2).stderr()).contains(home.resolve("other") + " exists, and differs");
        assertThat(home.resolve("same")).hasContent("one");
        assertThat(home.resolve("other")).hasContent("old");
    }
}
