package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The kernel's single copy between ranks, under a simulation of Yama's rules. */
class YamaTest {
    private static final String KEPT = "copies allowed: some, refused: none; ptracers outside the command: 0";

    @TempDir
    static Path folder;

    private static String yama;

    @BeforeAll
    static void compile() {
        yama = folder.resolve("simulate-yama").toString();
        String source = Jmpirun.ROOT.resolve("it/src/test/c/simulate-yama.c").toString();
        Jmpirun.command("gcc", "-Wall", "-Werror", "-pthread", "-o", yama, source)
                .run()
                .assertSuccess();
    }

    @Test
    void ranksOfJmpirunKeepTheSingleCopyAndAdmitNoOtherProcess() {
        Jmpirun job = Jmpirun.of("-n", "2", "-Djmpi.sm.paths=cma").program(YamaTest.class);

        assertThat(job.prefix(yama).run().assertSuccess().lines()).containsExactly(KEPT);
    }

    @Full
    @ParameterizedTest
    @CsvSource({"mpich, mpiexec", "openmpi, mpirun"})
    void soDoRanksThatAnotherLauncherStartsThroughAScript(String environment, String launcher) {
        Path program = Libfabrics.cache().resolve(environment).resolve("bin").resolve(launcher);
        Jmpirun job = Jmpirun.java("-Djmpi.sm.paths=cma")
                .program(YamaTest.class)
                .prefix(yama, program.toString(), "-n", "2", "sh", "-c", "\"$@\"; exit $?", "sh")
                .env("OMPI_ALLOW_RUN_AS_ROOT", "1")
                .env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
                .env("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
                .isolated();

        assertThat(job.run().assertSuccess().lines()).containsExactly(KEPT);
    }

    @Full
    @ParameterizedTest
    @CsvSource({"1, 'mapped, cma, ring'", "2, 'mapped, ring'"})
    void infoKnowsWhichScopesAllowIt(String scope, String paths) throws IOException {
        Path kernel = Files.createDirectories(folder.resolve("kernel-" + scope + "/yama"))
                .getParent();
        Files.writeString(kernel.resolve("yama/ptrace_scope"), scope + "\n");
        Jmpirun info = Jmpirun.jmpi("info")
                .prefix("unshare", "--map-user=1000", "--map-group=1000")
                .prefix(
                        "unshare",
                        "-rm",
                        "sh",
                        "-c",
                        "mount --bind \"$0\" /proc/sys/kernel && exec \"$@\"",
                        "" + kernel);

        assertThat(info.run().stdout()).contains("large messages by " + paths);
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init();
                Kind.Owned out = Kind.FOREIGN.allocate(mpi, Payloads.LARGE);
                Kind.Owned in = Kind.FOREIGN.allocate(mpi, Payloads.LARGE)) {
            Communicator world = mpi.world();
            int other = 1 - world.rank();
            world.sendRecv(Payloads.fill(out.buffer(), world.rank()), other, 0, in.buffer(), other, 0);
            Payloads.check(in.buffer(), other);
        }
    }
}
