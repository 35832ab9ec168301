package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An agent that fails in itself. Its "remote" shell runs on this host. */
class AgentFailureTest {
    @Test
    void aThreadOfTheAgentThatRunsOutOfMemoryEndsTheJobWithTheCause(@TempDir Path folder) throws IOException {
        Path shell =
                Files.writeString(folder.resolve("rsh"), "#!/bin/sh\nshift\nJAVA_TOOL_OPTIONS=-Xmx12m exec \"$@\"\n");
        Files.setPosixFilePermissions(shell, PosixFilePermissions.fromString("rwx------"));

        Jmpirun.Result result = Jmpirun.of("--host", "elsewhere", "--rsh", shell.toString(), "-n", "1", "-Xmx128m")
                .program(AgentFailureTest.class)
                .isolated()
                .run();

        assertThat(result.exitCode()).as(result.stderr()).isNotZero();
        assertThat(result.stderr()).containsPattern("the agent's thread \\S+ died of java.lang.OutOfMemoryError");
    }

    /** Prints a line that the agent has no room for, and then stays until it is ended. */
    public static void main(String[] args) throws InterruptedException {
        System.out.println("x".repeat(15 << 20));
        Thread.currentThread().join();
    }
}
