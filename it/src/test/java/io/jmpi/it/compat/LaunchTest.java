package io.jmpi.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import mpi.MPI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LaunchTest {
    @Test
    void anErrorEndsASourceFilesJobWithItsClass(@TempDir Path folder) throws IOException {
        Path source = Files.writeString(folder.resolve("Careless.java"), """
                import mpi.*;

                class Careless {
                    public static void main(String[] args) throws MPIException {
                        MPI.Init(args);
                        MPI.COMM_WORLD.send(new int[1], 1, MPI.INT, MPI.COMM_WORLD.getRank() * 5, 0);
                        MPI.Finalize();
                    }
                }
                """);
        Jmpirun.Result result = Jmpirun.of("-n", "2", "--transport", "sm", source.toString())
                .run()
                .assertExitCode(MPI.ERR_RANK);
        assertThat(result.stderr()).contains("MPI_ERR_RANK: rank 5", "Careless.java:6", "ERRORS_RETURN");
    }

    @Full
    @Test
    void theOverheadIsMeasured() {
        Jmpirun.Result result = Jmpirun.of("-n", "2")
                .program(LayerOverhead.class, "3", "1000")
                .run()
                .assertSuccess();
        assertThat(result.lines()).hasSize(2).allMatch(line -> line.matches(".* ratio \\d+\\.\\d+ .*"));
    }
}
