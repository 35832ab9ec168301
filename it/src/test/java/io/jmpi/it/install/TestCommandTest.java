package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code bin/test} in a copy of the scripts. All on its PATH that could change the machine is a mock. */
class TestCommandTest {
    private static final List<String> HARMLESS =
            List.of("bash", "dirname", "env", "flock", "mkdir", "readlink", "sed", "sh", "sort", "uname");

    /** The steps that download are left out. */
    private static final String NO_DOWNLOADS = """
            install_driver_headers() { :; }
            install_libfabric_2_headers() { :; }
            install_pmix_5_headers() { :; }
            build_libfabric_with_cuda() { :; }
            """;

    @TempDir
    Path folder;

    private Path tools;

    @BeforeEach
    void mockAMachine() throws IOException {
        Jmpirun.command("cp", "-R", "bin", "scripts", ".ci", folder.toString())
                .directory(Jmpirun.ROOT)
                .run()
                .assertSuccess();
        Files.writeString(folder.resolve("scripts/headers.sh"), NO_DOWNLOADS);
        Files.writeString(folder.resolve("scripts/libfabric-cuda.sh"), "");
        Files.writeString(folder.resolve("scripts/check-api.sh"), "#!/bin/sh\n");
        Files.createFile(folder.resolve("calls"));

        tools = Files.createDirectory(folder.resolve("bin/tools"));
        for (String name : HARMLESS) {
            Files.createSymbolicLink(tools.resolve(name), Path.of("/usr/bin", name));
        }
        for (String name : List.of("apt-get", "install", "mvn", "rm", "sudo", "../java", "../javac")) {
            logged(name, "");
        }
        logged("micromamba", "mkdir -p \"$5\"");
        mock("unshare", "");
        Files.writeString(folder.resolve("release"), "JAVA_VERSION=\"25\"\n");
        lacking("gcc", "openssh-server", "slurmd");
    }

    @Test
    void rootGetsEverythingAndSkipsNothing() throws IOException {
        Result result = run(0, command(".ci/run")).assertSuccess();

        assertThat(result.stderr()).startsWith("jmpi: the tests need these packages: gcc openssh-server slurmd\n");
        assertThat(calls("apt-get"))
                .anyMatch(call -> call.endsWith("--no-install-recommends openssh-server slurmd"))
                .anyMatch(call -> call.endsWith("--no-install-recommends gcc"));
        assertThat(calls("sudo")).isEmpty();
        assertThat(calls("mvn")).singleElement().asString().doesNotContain("missing", "skip");
        assertThat(calls("java")).singleElement().asString().endsWith("Skips.java . true");
    }

    @Test
    void aUserWhoAgreesGetsPackagesButNoDaemons() throws IOException {
        Result result = run(1000, Terminal.command(commandWords("bin/test")).stdin("y\n"));

        assertThat(result.assertSuccess().stdout()).containsOnlyOnce("use sudo to install gcc? [y/N]");
        assertThat(calls("sudo")).anyMatch(call -> call.endsWith("--no-install-recommends gcc"));
        assertThat(calls(""))
                .noneMatch(call -> call.matches("(sudo|apt-get|install) .*(openssh-server|slurm|policy).*"));
        assertThat(calls("mvn"))
                .singleElement()
                .asString()
                .contains("missing.SSHD=only root", "missing.SLURM=only root")
                .doesNotContain("GCC", "doubles.skip");
    }

    @Test
    void aUserWhoDeclinesRunsTheOtherTests() throws IOException {
        run(1000, Terminal.command(commandWords("bin/test")).stdin("\n")).assertSuccess();

        assertRanWithoutGcc();
    }

    @Test
    void withoutATerminalNothingIsAskedAndTheCommandIsNamed() throws IOException {
        Result result = run(1000, command("bin/test").stdin("y\n")).assertSuccess();

        assertThat(result.stderr()).contains("run as root: apt-get install --no-install-recommends gcc\n");
        assertThat(result.stdout()).contains("these packages are not installed: gcc");
        assertRanWithoutGcc();
    }

    @Test
    void withoutAptOrMicromambaTheOtherTestsRun() throws IOException {
        remove("apt-get", "dpkg-query", "micromamba");
        for (String name : List.of("git", "ps", "script")) {
            mock(name, "");
        }

        Result result = run(0, command("bin/test")).assertSuccess();

        assertThat(result.stdout()).contains("micromamba is not on PATH", "not Debian 12 with apt");
        assertThat(calls("mvn"))
                .singleElement()
                .asString()
                .contains("missing.CONDA=", "missing.DEBIAN=", "missing.GCC=", "missing.DOUBLES=", "doubles.skip=true")
                .doesNotContain("missing.TOOLS");
    }

    @Test
    void ciChangesNothingIfAnythingWouldBeSkipped() throws IOException {
        remove("micromamba");

        assertThat(run(0, command(".ci/run")).assertExitCode(2).stderr()).contains("micromamba", "gcc", "--strict");
        assertThat(calls("")).isEmpty();
        assertThat(folder.resolve("cache")).doesNotExist();
    }

    @Test
    void withoutMavenNothingChanges() throws IOException {
        remove("mvn");
        lacking("maven");

        assertThat(run(1000, command("bin/test")).assertExitCode(2).stderr()).contains("without Maven");
        assertThat(calls("")).isEmpty();
    }

    @Test
    void aFailureOfMavenOrARefusedSkipFailsTheRun() throws IOException {
        logged("mvn", "exit 3");
        run(0, command(".ci/run")).assertExitCode(3);
        assertThat(calls("java")).hasSize(1);

        logged("mvn", "");
        logged("../java", "exit 1");
        run(0, command(".ci/run")).assertExitCode(1);
    }

    private void assertRanWithoutGcc() throws IOException {
        assertThat(calls("sudo")).isEmpty();
        assertThat(calls("apt-get")).isEmpty();
        assertThat(calls("mvn"))
                .singleElement()
                .asString()
                .contains("missing.GCC=these packages are not installed: gcc", "doubles.skip=true")
                .doesNotContain("missing.CONDA");
    }

    private String[] commandWords(String script) {
        return new String[] {
            "env",
            "-i",
            "PATH=" + tools,
            "JAVA_HOME=" + folder,
            "HOME=" + folder,
            "XDG_CACHE_HOME=" + folder + "/cache",
            script
        };
    }

    private Jmpirun command(String script) {
        return Jmpirun.command("env", commandWords(script));
    }

    private Result run(int user, Jmpirun command) {
        return command.prefix("unshare", "--net", "--map-user=" + user, "--map-group=" + user)
                .directory(folder)
                .run();
    }

    private List<String> calls(String program) throws IOException {
        return Files.readAllLines(folder.resolve("calls")).stream()
                .filter(call -> call.startsWith(program))
                .toList();
    }

    private void lacking(String... packages) throws IOException {
        mock("dpkg-query", "case $4 in " + String.join("|", packages) + ") ;; *) echo installed ;; esac");
    }

    private void remove(String... names) throws IOException {
        for (String name : names) {
            Files.delete(tools.resolve(name));
        }
    }

    private void logged(String name, String text) throws IOException {
        String input = name.equals("install") ? "sed d; " : "";
        mock(name, input + "echo \"${0##*/} $*\" >>'" + folder + "/calls'\n" + text);
    }

    private void mock(String name, String text) throws IOException {
        Files.writeString(tools.resolve(name), "#!/bin/sh\n" + text + "\n");
        Files.setPosixFilePermissions(tools.resolve(name), PosixFilePermissions.fromString("rwx------"));
    }
}
