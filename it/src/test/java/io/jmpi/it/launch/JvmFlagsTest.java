package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The flags with which the launcher and its agents start their own JVMs. */
class JvmFlagsTest {
    @Test
    void theLauncherGetsTheSerialCollectorByAFlagThatEveryJdkKnows() {
        Jmpirun version = Jmpirun.jmpi("--version").env("JAVA_TOOL_OPTIONS", "-XX:+PrintCommandLineFlags");

        // JDK 26 deprecates that flag, and JDK 28 does not start with it.
        assertThat(version.run().assertSuccess().stdout())
                .contains("-XX:+UseSerialGC")
                .doesNotContain("NeverActAsServerClassMachine");
    }

    @Test
    void theSamplesOfAFlightRecordingAreNotTakenForTheUsersSignal(@TempDir Path folder) {
        Jmpirun job = Jmpirun.of("-n", "1", "--forward-signals", "USR2", "sleep", "0.5")
                .env("JAVA_TOOL_OPTIONS", "-XX:StartFlightRecording=settings=profile,filename=launcher.jfr")
                .directory(folder);

        job.run().assertSuccess();
        assertThat(folder.resolve("launcher.jfr")).isNotEmptyFile();
    }

    @Test
    void aCollectorFromTheEnvironmentStandsInTheLauncherAndInItsAgent(@TempDir Path folder) throws IOException {
        Path shell = Files.writeString(folder.resolve("rsh"), "#!/bin/sh\nshift\nexec \"$@\"\n");
        Files.setPosixFilePermissions(shell, PosixFilePermissions.fromString("rwx------"));
        Jmpirun job = Jmpirun.of("--host", "elsewhere", "--rsh", shell.toString(), "-n", "1")
                .program(Plain.class, "stdin")
                .env("JAVA_TOOL_OPTIONS", "-XX:+UseParallelGC")
                .isolated();

        assertThat(job.run().assertSuccess().lines()).containsExactly("0 read 0");
    }
}
