package io.jmpi.runtime.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Rendezvous;
import io.jmpi.runtime.bootstrap.client.CoordinatorConnector;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.protocol.MessageCodec;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.protocol.Version;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A coordinator in a JVM of its own serves simulated ranks: virtual threads that speak its protocol over real
 * connections. Prints what that cost the coordinator.
 */
class ScaleTest {
    /** A little over what a rank publishes in its two rounds. */
    private static final int[] ENTRY_BYTES = {256, 64};

    @ParameterizedTest
    @ValueSource(ints = {400, 4096})
    void everyRankGetsEveryModexEntry(int size) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin/java").toString();
        Process coordinator = new ProcessBuilder(
                        java,
                        "-Xmx128m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        getClass().getName(),
                        "" + size)
                .redirectError(Redirect.INHERIT)
                .start();
        try (BufferedReader said = coordinator.inputReader(UTF_8);
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            JobUri ticket = JobUri.parse(said.readLine());
            List<Callable<Integer>> ranks = IntStream.range(0, size)
                    .<Callable<Integer>>mapToObj(rank -> () -> takePart(ticket, rank))
                    .toList();
            Usage before = Usage.of(coordinator);

            for (Future<Integer> entriesInPlace : threads.invokeAll(ranks)) {
                assertThat(entriesInPlace.get()).isEqualTo(ENTRY_BYTES.length * size);
            }

            System.out.println(size + " ranks: " + Usage.of(coordinator).perRankSince(before, size));
        } finally {
            coordinator.destroyForcibly();
        }
    }

    /**
     * Returns how many modex entries came in the right place. They are not kept, since all ranks share one heap here.
     */
    private static int takePart(JobUri ticket, int rank) throws IOException {
        try (CoordinatorConnector connector = new CoordinatorConnector(ticket)) {
            Socket socket = connector.connect();
            DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), 32 << 10));
            socket.getOutputStream()
                    .write(MessageCodec.encode(new ClientMessage.Hello(Version.current(), rank, ticket.jobId())));
            int inPlace = 0;
            for (int bytes : ENTRY_BYTES) {
                socket.getOutputStream()
                        .write(MessageCodec.encode(new ClientMessage.ModexPut(
                                ByteBuffer.allocate(bytes).putInt(rank).array())));
                in.skipNBytes(MessageCodec.LENGTH_BYTES);
                assertThat(in.readByte())
                        .isEqualTo(
                                MessageCodec.encode(new ServerMessage.ModexResult(List.of()))[
                                        MessageCodec.LENGTH_BYTES]);
                assertThat(in.readInt()).isEqualTo(ticket.size());
                ByteBuffer entry = ByteBuffer.allocate(Integer.BYTES + bytes);
                for (int owner = 0; owner < ticket.size(); owner++) {
                    in.readFully(entry.array());
                    inPlace += entry.getInt(0) == bytes && entry.getInt(Integer.BYTES) == owner ? 1 : 0;
                }
            }
            socket.getOutputStream().write(MessageCodec.encode(new ClientMessage.Leave()));
            in.readAllBytes();
            return inPlace;
        }
    }

    private record Usage(long wallNanos, Duration processor, long peakKib) {
        static Usage of(Process process) throws IOException {
            String status = Files.readString(Path.of("/proc/" + process.pid() + "/status"));
            return new Usage(
                    System.nanoTime(),
                    process.info().totalCpuDuration().orElseThrow(),
                    Long.parseLong(status.replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1")));
        }

        String perRankSince(Usage start, int size) {
            return "%.2f s in all; per rank %.2f ms of the coordinator's processor time and %d KiB of its memory"
                    .formatted(
                            (wallNanos - start.wallNanos) / 1e9,
                            processor.minus(start.processor).toNanos() / 1e6 / size,
                            (peakKib - start.peakKib) / size);
        }
    }

    public static void main(String[] args) throws IOException {
        try (Rendezvous rendezvous = Rendezvous.open(Integer.parseInt(args[0]))) {
            System.out.println(rendezvous.ticket());
            System.in.readAllBytes();
        }
    }
}
