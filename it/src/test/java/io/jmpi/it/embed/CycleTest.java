package io.jmpi.it.embed;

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
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** One JVM that forms a job and closes it, again and again, as a long-lived executor does. */
class CycleTest {
    private static final int CYCLES = 500;
    private static final int WARM_UP = 20;
    private static final int LOOKS = 9;

    /** What glibc adds on average, as a header and for alignment. */
    private static final int BYTES_AROUND_A_BLOCK = 16;

    static List<Network> networks() {
        return Network.FULL ? Network.plain() : List.of(Network.sm());
    }

    @ParameterizedTest
    @MethodSource("networks")
    @Timeout(600)
    void threadsFilesAndNativeMemoryStayFlatAndNothingIsPrinted(Network network) {
        Jmpirun.Result result = Jmpirun.java(
                        "-Xmx64m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:NativeMemoryTracking=summary")
                .args(network.options())
                .program(CycleTest.class)
                .deadline(Duration.ofMinutes(9))
                .run()
                .assertSuccess();

        assertThat(result.stderr()).isEmpty();
        assertThat(result.lines()).hasSize(4).startsWith("threads 0", "files 0", "shared mappings 0");
        // With this provider alone, each cycle loses about 1.3 KB. See docs/efa.md.
        boolean oldEfa = network.name().startsWith("efa of libfabric 1.17");
        assertThat(Long.parseLong(result.lines().getLast()))
                .as("bytes of malloc for each cycle")
                .isLessThan(oldEfa ? 2048 : 1024);
    }

    public static void main(String[] args) throws Throwable {
        long[] before = usageAfter(WARM_UP);
        long[] after = usageAfter(CYCLES);
        System.out.println("threads " + (after[0] - before[0]));
        System.out.println("files " + (after[1] - before[1]));
        System.out.println("shared mappings " + (after[2] - before[2]));
        System.out.println((after[3] - before[3]) / CYCLES);
    }

    /** The median of several looks, since a look may catch the compiler at work or a thread that is still ending. */
    private static long[] usageAfter(int cycles) throws Throwable {
        for (int cycle = 0; cycle < cycles; cycle++) {
            cycle();
        }
        List<long[]> looks = new ArrayList<>();
        while (looks.size() < LOOKS) {
            Thread.sleep(20);
            looks.add(usage());
        }
        long[] median = new long[looks.getFirst().length];
        Arrays.setAll(
                median, i -> looks.stream().mapToLong(look -> look[i]).sorted().toArray()[LOOKS / 2]);
        return median;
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
        return new long[] {count("/proc/self/task"), count("/proc/self/fd"), shared, bytesBeyondTheJvms()};
    }

    private static long count(String folder) throws IOException {
        try (Stream<Path> entries = Files.list(Path.of(folder))) {
            return entries.count();
        }
    }

    /** What libraries and arenas hold. The JVM's own share grows for thousands of cycles, as it compiles. */
    private static long bytesBeyondTheJvms() throws Throwable {
        String summary = (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "vmNativeMemory",
                        new Object[] {new String[] {"summary", "scale=1"}},
                        new String[] {String[].class.getName()});
        long jvms = numberAfter("malloc: ", summary) + BYTES_AROUND_A_BLOCK * numberAfter("#", summary);
        return mallocBytes() - jvms + numberAfter("Other (reserved=", summary);
    }

    private static long numberAfter(String label, String text) {
        return Long.parseLong(text.split(Pattern.quote(label), 2)[1].split("\\D", 2)[0]);
    }

    /** The fifth and eighth of mallinfo2's ten fields are the bytes in use, mapped and on the heap. */
    @SuppressWarnings("restricted")
    private static long mallocBytes() throws Throwable {
        Linker linker = Linker.nativeLinker();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment info = (MemorySegment) linker.downcallHandle(
                            linker.defaultLookup().findOrThrow("mallinfo2"),
                            FunctionDescriptor.of(
                                    MemoryLayout.structLayout(MemoryLayout.sequenceLayout(10, JAVA_LONG))))
                    .invokeExact((SegmentAllocator) arena);
            return info.getAtIndex(JAVA_LONG, 4) + info.getAtIndex(JAVA_LONG, 7);
        }
    }
}
