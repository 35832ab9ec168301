package io.jmpi.launcher;

import io.jmpi.launcher.program.Installation;
import io.jmpi.runtime.jvm.JvmCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Has a launcher and a rank load the classes that jobs need, so that their JVMs can archive them as they exit.
 * {@code scripts/archives.sh} runs it, with the folder for the rank's archive as its argument.
 */
public final class CdsTraining {
    private CdsTraining() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Path folder = Path.of(args[0]);
        // A JVM with an agent refuses to archive, so this one is not launched as ranks are.
        Process rank = new ProcessBuilder(
                        JvmCommand.java(),
                        "-XX:ArchiveClassesAtExit=" + folder.resolve("rank.jsa"),
                        JvmCommand.NO_PERF_DATA,
                        JvmCommand.NATIVE_ACCESS,
                        JvmCommand.VECTOR_MODULE,
                        "-cp",
                        Installation.library(),
                        "io.jmpi.compat.RankCdsTraining")
                .inheritIO()
                .start();
        Path source = Files.writeString(
                folder.resolve("Empty.java"), "class Empty { void main() { io.jmpi.Mpi.init().close(); } }");
        int exitCode = Jmpirun.launch("-n", "1", source.toString());
        Files.delete(source);
        System.exit(Math.max(exitCode, rank.waitFor()));
    }
}
