package io.jmpi.it.embed;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.it.Jmpirun;
import io.jmpi.train.GradientSynchronizer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Counts the bytes that cross loopback, in a network namespace where nothing else does. */
class CompressionTest {
    @Test
    void compressionHalvesTheBytesOnTheWire() {
        String ratio = Jmpirun.java()
                .program(CompressionTest.class)
                .isolated()
                .run()
                .assertSuccess()
                .stdout();

        assertThat(Double.parseDouble(ratio)).isBetween(0.45, 0.55);
    }

    public static void main(String[] args) throws IOException {
        System.out.println((double) bytesOfAStep(true) / bytesOfAStep(false));
    }

    private static long bytesOfAStep(boolean compressed) throws IOException {
        long before = loopbackBytes();
        Mpi.builder().transport("tcp").runThreads(5, mpi -> {
            List<MpiBuffer> gradients = List.of(MpiBuffer.of(new float[2_000_000]));
            GradientSynchronizer.Builder builder = GradientSynchronizer.builder(mpi, mpi.world());
            try (GradientSynchronizer synchronizer =
                    (compressed ? builder.compress(Datatype.BFLOAT16) : builder).build(gradients)) {
                synchronizer.average(gradients);
            }
        });
        return loopbackBytes() - before;
    }

    private static long loopbackBytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/net/dev")).stream()
                .map(line -> line.strip().split("[: ]+"))
                .filter(fields -> fields[0].equals("lo"))
                .mapToLong(fields -> Long.parseLong(fields[1]))
                .sum();
    }
}
