package io.jmpi.it.embed;
import java.util.Arrays;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.train.GradientSynchronizer;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** One JVM that forms a job and closes it, again and again, as a long-lived executor does. */
class CycleTest {
    private static final int CYCLES = 500;
    private static final int WARM_UP = 50;
private static final int WINDOW = 180;

    static List<Network> networks() {
        return Network.FULL ? Network.plain() : List.of(Network.sm());
    }

    @ParameterizedTest
    @MethodSource("networks")
    @Timeout(600)
    void threadsFilesAndNativeMemoryStayFlatAndNothingIsPrinted(Network network) {
        // The optimising compiler's own memory would hide a leak.
        Jmpirun.Result result = Jmpirun.java("-Xmx64m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
                .args(network.options())
                .program(CycleTest.class)
                .deadline(Duration.ofMinutes(9))
                .run()
                .assertSuccess();

        assertThat(result.stderr()).isEmpty();
        assertThat(result.lines()).hasSize(4).startsWith("threads 0", "files 0", "shared mappings 0");
        assertThat(Long.parseLong(result.lines().getLast()))
                .as("bytes of malloc for each cycle")
                .isLessThan(2048);
    }

    public static void main(String[] args) throws Throwable {
        leastUsageIn(WARM_UP);
        long[] before = leastUsageIn(WINDOW);
        leastUsageIn(CYCLES - WARM_UP - 2 * WINDOW);
        long[] after = leastUsageIn(WINDOW);
        System.out.println("threads " + (after[0] - before[0]));
        System.out.println("files " + (after[1] - before[1]));
        System.out.println("shared mappings " + (after[2] - before[2]));
        System.out.println((after[3] - before[3]) / (CYCLES - WARM_UP - WINDOW));
    }

    /** The least, since the JVM's own use comes and goes: it frees its compiler's idle memory every five seconds. */
    private static long[] leastUsageIn(int cycles) throws Throwable {
        long[] least = usage();
        for (int cycle = 1; cycle <= cycles; cycle++) {
            cycle();
            if (cycle % 10 == 0) {
                long[] now = usage();
                Arrays.setAll(least, i -> Math.min(least[i], now[i]));
            }
        }
        return least;
    }

    private static void cycle() throws Exception {
        try (Rendezvous rendezvous = Rendezvous.open(2)) {
            FutureTask<Void> other = new FutureTask<>(() -> work(rendezvous.ticket()), null);
            Thread thread = Thread.ofPlatform().start(other);
            work(rendezvous.ticket());
            other.get();
            thread.join();
        }
    }

    private static void work(String ticket) {
        try (Mpi mpi = Mpi.join(ticket)) {
            // Left for the Mpi to free.
            Communicator team = mpi.world().shrink();
            List<MpiBuffer> gradients = List.of(mpi.allocate(Datatype.FLOAT, 10_000), MpiBuffer.of(new float[3]));
            try (GradientSynchronizer synchronizer =
                    GradientSynchronizer.builder(mpi, team).build(gradients)) {
                synchronizer.average(gradients);
            }
        }
    }

    private static long[] usage() throws Throwable {
        System.gc();
        long shared = Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.split(" ")[1].endsWith("s"))
                .count();
        return new long[] {count("/proc/self/task"), count("/proc/self/fd"), shared, mallocBytes()};
    }

    private static long count(String folder) throws IOException {
        try (Stream<Path> entries = Files.list(Path.of(folder))) {
            return entries.count();
        }
    }

    /** The fifth and eighth of mallinfo2's ten fields are the bytes in use, mapped and on the heap. */
    @SuppressWarnings("restricted")
    private static long mallocBytes() throws Throwable {
        Linker linker = Linker.nativeLinker();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment info = (MemorySegment) linker.downcallHandle(
                            linker.defaultLookup().findOrThrow("mallinfo2"),
                            FunctionDescriptor.of(MemoryLayout.structLayout(MemoryLayout.sequenceLayout(10, JAVA_LONG))))
                    .invokeExact((SegmentAllocator) arena);
            return info.getAtIndex(JAVA_LONG, 4) + info.getAtIndex(JAVA_LONG, 7);
        }
    }
}
