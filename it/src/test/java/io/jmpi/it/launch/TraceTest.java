package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.Window;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Running;
import io.jmpi.it.contract.Network;
import io.jmpi.it.efa.SimulatedEfa;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The trace, the statistics and the flight recorder's events. */
class TraceTest {
    private static final int SENDS = 500;
    private static final int LARGE = 1 << 20;

    @TempDir
    Path folder;

    /** Makes a known number of calls of each kind. */
    public static final class Workload {
        public static void main(String[] args) {
            Thread.currentThread().setName("a \"name\" \\ for JSON \u00e9");
            try (Mpi mpi = Mpi.init()) {
                Communicator world = mpi.world();
                MpiBuffer small = MpiBuffer.of(new long[1]);
                MpiBuffer large = mpi.allocate(Datatype.BYTE, LARGE);
                for (int i = 0; i < SENDS; i++) {
                    if (world.rank() == 0) {
                        world.send(small, 1, 7);
                    } else {
                        world.recv(small, 0, 7);
                    }
                }
                for (int i = 0; i < 3; i++) {
                    Request.awaitAll(world.rank() == 0 ? world.irecv(large, 1, 8) : world.isend(large, 0, 8));
                }
                try (Window window = Window.allocate(world, Datatype.LONG, 1)) {
                    window.fence();
                    window.put(small, 1 - world.rank(), 0);
                }
            }
        }
    }

    @Test
    void aTraceHasEveryCallOfEveryRankAndTheStatisticsAddUp() throws IOException {
        long start = Instant.EPOCH.until(Instant.now(), ChronoUnit.MICROS);
        String statistics = Jmpirun.of("-n", "2", "--stats", "--trace", trace().toString())
                .program(Workload.class)
                .run()
                .assertSuccess()
                .stderr();
        long end = Instant.EPOCH.until(Instant.now(), ChronoUnit.MICROS);

        assertThat(calls(0, "send")).hasSize(SENDS).allSatisfy(event -> {
            // Times count from a midnight in UTC, and from one so recent that a double still tells nanoseconds apart.
            long day = ChronoUnit.DAYS.getDuration().toNanos() / 1000;
            assertThat(event.get("ts").asLong()).isBetween(day, 3 * day);
            assertThat(Math.floorMod(event.get("ts").asLong() - start, day)).isLessThanOrEqualTo(end - start);
            assertThat(event.at("/args/call").asText()).isEqualTo("1 LONG to rank 1 with tag 7");
        });
        assertThat(calls(1, "recv")).hasSize(SENDS);
        assertThat(calls(1, "isend")).hasSize(3);
        assertThat(calls(0, "put")).hasSize(1);
        assertThat(calls(0, "fence")).hasSize(1);
        assertThat(calls(1, "thread_name").getFirst().at("/args/name").asText())
                .endsWith("\"name\" \\ for JSON \u00e9");
        assertThat(statistics)
                .containsPattern("rank 0: [0-9.]+ s of [0-9.]+ s in communication")
                .contains(
                        "rank 0:   send: 500 calls",
                        "rank 1:   to rank 0 over sm: 3,145,728 bytes in 3 messages, copied directly")
                .containsPattern(
                        "rank 0:   to rank 1 over sm: 4,[0-9]{3} bytes in 50[0-9] messages, with its envelope");
    }

    @Test
    void theStatisticsCountTheHitsOfTheRegistrationCache() {
        Network efa = Network.of(SimulatedEfa.all().getLast());

        String statistics = Jmpirun.of("-n", "2", "--stats")
                .args(efa.options())
                .program(Workload.class)
                .run()
                .assertSuccess()
                .stderr();

        assertThat(statistics).contains("rank 1:   registration cache: 2 hits, 1 misses");
    }

    @Test
    void theTraceOfAJobThatIsEndedShowsTheCallsThatItWasStuckIn() throws IOException {
        try (Running job = Jmpirun.of("-n", "2", "--trace", trace().toString(), "-Djmpi.stall.seconds=1")
                .program(Stuck.class, "cycle")
                .start()) {
            job.awaitError(0, "Wait cycle");
            job.signal("TERM");
            job.await().assertExitCode(143);
        }

        assertThat(calls(1, "recv").stream()
                        .mapToLong(event -> event.get("dur").asLong())
                        .sum())
                .isPositive();
    }

    @Test
    void aTraceThatCannotBeWrittenIsRefusedOrReported() {
        assertThat(Jmpirun.of("-n", "1", "--trace", folder.resolve("no/such").toString())
                        .program(Plain.class, "stdin")
                        .run()
                        .assertExitCode(2)
                        .stderr())
                .contains("change --trace")
                .hasLineCount(1);
        assertThat(Jmpirun.of("-n", "1", "--trace", "/dev/full")
                        .program(Plain.class, "stdin")
                        .run()
                        .assertExitCode(1)
                        .stderr())
                .contains("cannot write /dev/full");
    }

    @Test
    void aSlowCallIsAnEventOfTheFlightRecorder() throws IOException {
        Path file = folder.resolve("job.jfr");
        try (Recording recording = new Recording()) {
            recording.start();
            Mpi.runThreads(2, mpi -> {
                while (mpi.world().rank() == 0 && !mpi.hangReport().contains("rank 1: waiting in barrier")) {
                    Thread.sleep(10);
                }
                mpi.world().barrier();
            });
            recording.dump(file);
        }

        assertThat(RecordingFile.readAllEvents(file))
                .filteredOn(
                        event -> event.getEventType().getName().equals("io.jmpi.SlowCall") && event.getInt("rank") == 1)
                .singleElement()
                .satisfies(event -> {
                    assertThat(event.getString("call")).isEqualTo("barrier");
                    assertThat(event.getDuration("waited")).isGreaterThanOrEqualTo(Duration.ofMillis(100));
                });
    }

    private Path trace() {
        return folder.resolve("trace.json");
    }

    private List<JsonNode> calls(int rank, String name) throws IOException {
        return new ObjectMapper()
                .readTree(trace().toFile())
                .valueStream()
                .filter(event -> event.get("pid").asInt() == rank + 1
                        && event.get("name").asText().equals(name))
                .toList();
    }
}
