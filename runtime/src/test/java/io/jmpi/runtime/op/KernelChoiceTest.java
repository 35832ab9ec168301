package io.jmpi.runtime.op;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The choice is made once for a JVM, so each test starts one. */
class KernelChoiceTest {
    private static final String ADD_VECTORS = "--add-modules=jdk.incubator.vector";

    private static final int DESCRIBED_COUNT = 1000;

    /** Adds two runs of ones and prints the last sum. */
    static final class Sum {
        public static void main(String[] args) {
            int count = Integer.parseInt(args[0]);
            MemorySegment ones = Arena.global().allocate(count).fill((byte) 1);
            Kernels.combine(ReduceOp.SUM, ElementType.INT8, ones, 0, ones, 0, ones, 0, count);
            System.out.println("sum " + ones.get(ValueLayout.JAVA_BYTE, count - 1));
            if (count == DESCRIBED_COUNT) {
                System.out.println(Kernels.description());
            }
        }
    }

    /** Multiplies arrays in a nonblocking collective, which computes under its rank's lock. */
    static final class Product {
        public static void main(String[] args) {
            Mpi.runThreads(2, mpi -> {
                int[] values = new int[1000];
                Arrays.fill(values, 3);
                mpi.world().iallReduce(MpiBuffer.of(values), Op.PROD).await();
                System.out.println("product " + values[values.length - 1]);
            });
        }
    }

    /** A kernel that the plan has not loaded fails an assertion. The plan loads those that work on the arrays. */
    @Test
    void aYoungJobReducesArraysWhereTheyLie() throws Exception {
        assertThat(run(Product.class, "", "-ea", "--enable-native-access=ALL-UNNAMED"))
                .contains("product 9");
    }

    @Test
    void withTheModuleVectorsAreUsed() {
        assertThat(Kernels.description()).matches("Vector API, \\d+ bits");
    }

    @Test
    void withoutTheModuleTheFlagIsNamed() throws Exception {
        assertThat(sum(DESCRIBED_COUNT)).contains("sum 2", "array loops", ADD_VECTORS);
    }

    /** Only the JVM's flags show level 3, as they alone show level 1 from JDK 27 on. */
    @ParameterizedTest
    @ValueSource(strings = {"-XX:TieredStopAtLevel=1", "-XX:TieredStopAtLevel=3"})
    void withoutC2ArrayLoopsAreUsed(String option) throws Exception {
        assertThat(sum(DESCRIBED_COUNT, ADD_VECTORS, option)).contains("sum 2", "array loops", "needs C2");
    }

    @Test
    void aRuntimeWithoutManagementUsesVectors() throws Exception {
        assertThat(sum(DESCRIBED_COUNT, ADD_VECTORS, "--limit-modules=java.base"))
                .contains("sum 2", "Vector API, ");
    }

    @Test
    void aShortJobDoesNotLoadTheVectorApi() throws Exception {
        assertThat(sum(1 << 20, ADD_VECTORS, "-verbose:class"))
                .contains("sum 2")
                .doesNotContain("jdk.incubator.vector.");
    }

    private static String sum(int count, String... options) throws IOException, InterruptedException {
        return run(Sum.class, "" + count, options);
    }

    private static String run(Class<?> main, String argument, String... options)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(options));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName(), argument));
        Process java = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(java.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(java.waitFor()).as(output).isZero();
        return output;
    }
}
