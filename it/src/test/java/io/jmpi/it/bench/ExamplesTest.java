package io.jmpi.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.examples.Pi;
import io.jmpi.examples.Ring;
import io.jmpi.examples.SampleSort;
import io.jmpi.examples.Stencil;
import io.jmpi.it.Jmpirun;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExamplesTest {
    @Test
    void helloRunsFromItsSourceFile() {
        String source = "examples/src/main/java/io/jmpi/examples/Hello.java";
        List<String> lines = Jmpirun.of("-n", "4", source)
                .directory(Jmpirun.ROOT)
                .run()
                .assertSuccess()
                .lines();

        assertThat(lines).hasSize(4);
        assertThat(lines.getLast()).matches("Hello from rank 3 of 4 \\(process [0-9]+, over sm\\)");
        assertThat(lines.stream().map(line -> line.replaceAll(".*process ([0-9]+).*", "$1")))
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "3"})
    void ringAndPiCheckThemselves(String ranks) {
        assertThat(run(Ring.class, ranks)).isEqualTo("Every value went round the ring of " + ranks + "\n");
        assertThat(run(Pi.class, ranks)).startsWith("Pi is about 3.14159265");
    }

    @ParameterizedTest
    @CsvSource({"1, 1 by 1", "6, 3 by 2"})
    void stencilAndSampleSortCheckThemselves(String ranks, String grid) {
        assertThat(run(Stencil.class, ranks)).isEqualTo("A grid of " + grid + " got the same plate as one rank\n");
        assertThat(run(SampleSort.class, ranks)).isEqualTo("Sorted " + ranks + "00000 keys\n");
    }

    private static String run(Class<?> example, String ranks) {
        return Jmpirun.of("-n", ranks).program(example).run().assertSuccess().stdout();
    }
}
