package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.runtime.jvm.JvmCommand;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages that arrive before their receives cost time and memory only in proportion to their own number and size. */
class UnexpectedMessagesTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCommunicatorThatIsGivenUpReturnsItsCredit(boolean revoke) {
        Mpi.builder().set("eager.credit", "256k").runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int other = 1 - world.rank();
            MpiBuffer small = MpiBuffer.of(new byte[8192]);
            for (int round = 0; round < 30; round++) {
                Communicator team = world.dup();
                for (int i = 0; i < 4; i++) {
                    team.send(small, other, 0, Duration.ofSeconds(30));
                }
                world.barrier();
                if (revoke) {
                    team.revoke();
                } else {
                    team.close();
                }
            }
            // Without credit, both ranks would wait here for the other's receive.
            world.send(small, other, 1, Duration.ofSeconds(30));
            assertThat(world.recv(small, other, 1).count()).isEqualTo(8192);
        });
    }

    /** Walking the other communicator's messages would take 40,000 million steps, and miss the deadline. */
    @Test
    void anyTagPassesOverOtherCommunicators() {
        int count = 200_000;
        Mpi.builder().set("eager.credit", "64m").runThreads(1, mpi -> {
            Communicator world = mpi.world();
            Communicator other = world.dup();
            int[] value = new int[1];
            MpiBuffer buffer = MpiBuffer.of(value);
            for (int i = 0; i < 2 * count; i++) {
                value[0] = i;
                (i < count ? other : world).send(buffer, 0, i);
            }
            for (int i = 0; i < 2 * count; i++) {
                (i < count ? world : other).recv(buffer, 0, Communicator.ANY_TAG);
                assertThat(value[0]).isEqualTo((i + count) % (2 * count));
            }
        });
    }

    /** In a JVM of its own, with a small heap. A large one has pages that only garbage makes resident. */
    @Test
    void memoryStaysNearTheCreditWhateverTheSizes() throws IOException, InterruptedException {
        Process java = new ProcessBuilder(
                        JvmCommand.java(),
                        JvmCommand.NATIVE_ACCESS,
                        "-Xmx32m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        UnexpectedMessagesTest.class.getName())
                .redirectErrorStream(true)
                .start();
        String output = new String(java.getInputStream().readAllBytes(), StandardCharsets.UTF_8);

        assertThat(java.waitFor()).as(output).isZero();
        // A free list for each size would keep 370 MiB.
        assertThat(Long.parseLong(output.strip())).isLessThan(128 << 20);
    }

    /** Piles up messages of one size after another, and prints by how much the resident memory has grown. */
    public static void main(String[] args) {
        Mpi.runThreads(1, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer all = MpiBuffer.of(new byte[32 << 10]);
            long before = residentBytes();
            for (int size = 1024; size <= 32 << 10; size += size / 10) {
                MpiBuffer message = all.slice(0, size);
                // One message of each size stays behind, so the pool is never empty.
                world.send(message, 0, 1);
                for (int i = 0; i < (10 << 20) / size; i++) {
                    world.send(message, 0, 0);
                }
                for (int i = 0; i < (10 << 20) / size; i++) {
                    world.recv(message, 0, 0);
                }
            }
            System.out.println(residentBytes() - before);
            while (world.iprobe(0, 1).isPresent()) {
                world.recv(all, 0, 1);
            }
        });
    }

    private static long residentBytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmRSS:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
                .sum();
    }
}
