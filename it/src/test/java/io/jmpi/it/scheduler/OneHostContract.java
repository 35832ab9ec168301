package io.jmpi.it.scheduler;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The contract for a launcher that needs no daemons. Each test has a sandbox of its own. */
abstract class OneHostContract extends SchedulerContract {
    private Sandbox sandbox;

    /** A program in one of the conda-forge environments that {@code bin/test} installs. */
    static String installed(String environment, String program) {
        Path path = Libfabrics.cache().resolve(environment).resolve("bin").resolve(program);
        if (!Files.isExecutable(path)) {
            throw new AssertionError(path + " is missing. bin/test installs it");
        }
        return path.toString();
    }

    Jmpirun command(String executable, String... args) {
        return sandbox.enter(Jmpirun.command(executable, args));
    }

    @BeforeEach
    void openSandbox(@TempDir Path folder) throws IOException {
        sandbox = new Sandbox(folder, "");
    }

    @Override
    @AfterEach
    void nothingIsLeft() throws IOException, InterruptedException {
        try (Sandbox closing = sandbox) {
            closing.assertNoJvmIsLeft();
        }
    }
}
