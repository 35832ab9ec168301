package io.jmpi.it.laptop;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.jmpi.Codec;
import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.Neighborhood;
import io.jmpi.Op;
import io.jmpi.ParallelFile;
import io.jmpi.PeerFailedException;
import io.jmpi.Window;
import io.jmpi.train.GradientSynchronizer;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.LongStream;

/** What a unit test may do with {@code Mpi.runThreads}. */
public final class ThreadScenarios {
    private static final int SIZE = 3;

    private ThreadScenarios() {}

    public static void main(String[] args) {
        all().forEach((name, scenario) -> {
            scenario.run();
            System.out.println("passed " + name);
        });
    }

    static Map<String, Runnable> all() {
        Map<String, Runnable> all = new LinkedHashMap<>();
        all.put("messages", () -> Mpi.runThreads(SIZE, ThreadScenarios::messagesOfEverySizeAndKind));
        all.put("unexpected messages", () -> Mpi.runThreads(2, ThreadScenarios::manyUnexpectedMessages));
        all.put("collectives", () -> Mpi.runThreads(SIZE, ThreadScenarios::collectives));
        all.put("communicators", () -> Mpi.runThreads(4, ThreadScenarios::communicators));
        all.put("windows", () -> Mpi.runThreads(SIZE, ThreadScenarios::windows));
        all.put("a closed arena", () -> Mpi.runThreads(2, ThreadScenarios::aWindowWhoseArenaIsClosed));
        all.put("gradients", () -> Mpi.runThreads(SIZE, ThreadScenarios::gradients));
        all.put("neighbours", () -> Mpi.runThreads(SIZE, ThreadScenarios::neighbours));
        all.put("files", () -> Mpi.runThreads(SIZE, ThreadScenarios::files));
        all.put("waiting", () -> Mpi.runThreads(2, ThreadScenarios::waiting));
        all.put("a failed rank", ThreadScenarios::aFailedRank);
        all.put("what needs Linux", ThreadScenarios::whatNeedsLinux);
        return all;
    }

    static void messagesOfEverySizeAndKind(Mpi mpi) {
        Communicator world = mpi.world();
        int next = (world.rank() + 1) % world.size();
        int previous = (world.rank() + world.size() - 1) % world.size();
        assertThat(mpi.transportTo(next)).isEqualTo(world.size() == 1 ? "self" : "in-process");
        try (Arena confined = Arena.ofConfined();
                Arena shared = Arena.ofShared()) {
            List<IntFunction<MpiBuffer>> kinds = List.of(
                    length -> MpiBuffer.of(new byte[length]),
                    length -> mpi.allocate(Datatype.BYTE, length),
                    length -> MpiBuffer.of(ByteBuffer.allocateDirect(length)),
                    length -> MpiBuffer.of(confined.allocate(length), Datatype.BYTE),
                    length -> mpi.register(MpiBuffer.of(shared.allocate(length), Datatype.BYTE)));
            for (int length : new int[] {0, 1, 5000, 32 << 10, (32 << 10) + 1, (1 << 20) + 3}) {
                for (IntFunction<MpiBuffer> kind : kinds) {
                    try (MpiBuffer out = kind.apply(length);
                            MpiBuffer in = kind.apply(length)) {
                        out.copyFrom(MpiBuffer.of(pattern(world.rank(), length)));
                        world.sendRecv(out, next, 1, in, previous, 1);
                        byte[] got = new byte[length];
                        in.copyTo(MpiBuffer.of(got));
                        assertThat(Arrays.mismatch(got, pattern(previous, length)))
                                .isEqualTo(-1);
                    }
                }
            }
        }
    }

    /** They exceed the first megabyte of stored messages, after which Linux would use {@code malloc}. */
    private static void manyUnexpectedMessages(Mpi mpi) {
        Communicator world = mpi.world();
        int count = 200;
        for (int tag = 0; tag < count && world.rank() == 0; tag++) {
            world.send(MpiBuffer.of(pattern(tag, 20_000)), 1, tag);
        }
        world.barrier();
        System.gc();
        for (int tag = count - 1; tag >= 0 && world.rank() == 1; tag--) {
            byte[] got = new byte[20_000];
            world.recv(MpiBuffer.of(got), 0, tag);
            assertThat(Arrays.mismatch(got, pattern(tag, got.length))).isEqualTo(-1);
        }
    }

    static void collectives(Mpi mpi) {
        Communicator world = mpi.world();
        int size = world.size();
        for (int count : new int[] {1, 1000, 200_001}) {
            long[] own = LongStream.range(0, count).map(i -> i + world.rank()).toArray();
            long[] sums = LongStream.range(0, count)
                    .map(i -> i * size + size * (size - 1) / 2)
                    .toArray();
            long[] got = new long[count];
            world.allReduce(MpiBuffer.of(own), MpiBuffer.of(got), Op.SUM);
            assertThat(Arrays.mismatch(got, sums)).isEqualTo(-1);

            try (MpiBuffer allocated = mpi.allocate(Datatype.LONG, count)) {
                allocated.copyFrom(MpiBuffer.of(own));
                world.iallReduce(allocated, Op.SUM).await();
                assertThat(Arrays.mismatch(allocated.segment().toArray(JAVA_LONG), sums))
                        .isEqualTo(-1);
            }

            long[] all = new long[count * size];
            world.allGather(MpiBuffer.of(own), MpiBuffer.of(all));
            assertThat(all[all.length - 1]).isEqualTo(count + size - 2);

            long[] turned = new long[all.length];
            world.allToAll(MpiBuffer.of(all), MpiBuffer.of(turned));
            assertThat(turned[(size - 1) * count]).isEqualTo(world.rank());

            world.broadcast(MpiBuffer.of(own), size - 1);
            assertThat(own[count - 1]).isEqualTo(count + size - 2);
        }
    }

    private static void communicators(Mpi mpi) {
        int rank = mpi.world().rank();
        try (Communicator half = mpi.world().split(rank % 2, 0);
                Communicator copy = half.dup();
                Communicator host = mpi.world().splitByHost()) {
            int[] sum = {rank};
            copy.allReduce(MpiBuffer.of(sum), Op.SUM);
            assertThat(sum[0]).isEqualTo(rank % 2 == 0 ? 2 : 4);
            assertThat(host.size()).isEqualTo(4);
            assertThat(host.allGather("rank " + rank, Codec.of(String.class)))
                    .containsExactly("rank 0", "rank 1", "rank 2", "rank 3");
            assertThat(mpi.localId()).isEqualTo(rank);
        }
    }

    static void windows(Mpi mpi) {
        Communicator world = mpi.world();
        int count = 50_000;
        try (Arena arena = Arena.ofShared()) {
            putAndAccumulate(world, Window.allocate(world, Datatype.LONG, count));
            putAndAccumulate(world, Window.allocateShared(world, Datatype.LONG, count));
            putAndAccumulate(world, Window.create(world, MpiBuffer.of(new long[count])));
            putAndAccumulate(
                    world, Window.create(world, MpiBuffer.of(arena.allocate(JAVA_LONG, count), Datatype.LONG)));
        }
        try (Window window = Window.allocateShared(world, Datatype.LONG, 1)) {
            window.buffer().segment().set(JAVA_LONG, 0, 40L + world.rank());
            window.fence();
            for (int rank = 0; rank < world.size(); rank++) {
                assertThat(window.buffer(rank).segment().get(JAVA_LONG, 0)).isEqualTo(40L + rank);
            }
        }
    }

    private static void putAndAccumulate(Communicator world, Window window) {
        try (window) {
            int next = (world.rank() + 1) % world.size();
            long[] values = LongStream.range(0, window.count(next)).toArray();
            window.fence();
            window.put(MpiBuffer.of(values), next, 0);
            window.fence();
            window.accumulate(MpiBuffer.of(new long[] {1}), next, 0, Op.SUM);
            window.fence();
            long[] got = new long[values.length];
            window.lock(next);
            window.get(MpiBuffer.of(got), next, 0);
            window.unlock(next);
            values[0]++;
            assertThat(Arrays.mismatch(got, values)).isEqualTo(-1);
        }
    }

    /** Nothing can hold the arena open, so an access must fail, and not touch the memory that has been freed. */
    private static void aWindowWhoseArenaIsClosed(Mpi mpi) {
        Communicator world = mpi.world();
        int count = 50_000;
        Window window;
        try (Arena arena = Arena.ofShared()) {
            window = Window.create(world, MpiBuffer.of(arena.allocate(JAVA_LONG, count), Datatype.LONG));
        }
        try (window) {
            window.fence();
            for (int length : new int[] {1, count}) {
                assertThatThrownBy(() -> window.rget(MpiBuffer.of(new long[length]), 1 - world.rank(), 0)
                                .await())
                        .isInstanceOf(MpiException.class);
            }
            assertThatThrownBy(() -> window.raccumulate(MpiBuffer.of(new long[1]), 1 - world.rank(), 0, Op.SUM)
                            .await())
                    .isInstanceOf(MpiException.class)
                    .hasMessageContaining("arena of the target's window was closed");
        }
    }

    private static void gradients(Mpi mpi) {
        float[] gradient = new float[10_000];
        List<MpiBuffer> tensors = List.of(MpiBuffer.of(gradient));
        try (GradientSynchronizer synchronizer =
                GradientSynchronizer.builder(mpi, mpi.world()).build(tensors)) {
            Arrays.fill(gradient, 3 * mpi.world().rank());
            synchronizer.ready(0, tensors.getFirst());
            synchronizer.await();
        }
        assertThat(gradient[gradient.length - 1]).isCloseTo(3, within(1e-5f));
    }

    private static void neighbours(Mpi mpi) {
        int rank = mpi.world().rank();
        int[] previous = {(rank + SIZE - 1) % SIZE};
        byte[] got = new byte[100_000];
        try (Neighborhood ring = mpi.world().neighborhood(previous, new int[] {(rank + 1) % SIZE})) {
            ring.iallGather(MpiBuffer.of(pattern(rank, got.length)), MpiBuffer.of(got))
                    .await();
        }
        assertThat(Arrays.mismatch(got, pattern(previous[0], got.length))).isEqualTo(-1);
    }

    private static void files(Mpi mpi) throws IOException {
        Communicator world = mpi.world();
        String name = world.rank() == 0 ? Files.createTempFile("jmpi", ".bin").toString() : "";
        Path path = Path.of(world.allGather(name, Codec.of(String.class)).getFirst());
        byte[] own = pattern(world.rank(), 10_000);
        try (ParallelFile file = ParallelFile.open(world, path, CREATE, READ, WRITE)) {
            file.setView(8L * world.rank(), Datatype.LONG.resized(0, 8 * SIZE));
            file.writeAll(MpiBuffer.of(own), 0);
            file.sync();
            byte[] alone = new byte[own.length];
            byte[] together = new byte[own.length];
            assertThat(file.read(MpiBuffer.of(alone), 0)).isEqualTo(own.length);
            assertThat(file.readAll(MpiBuffer.of(together), 0)).isEqualTo(own.length);
            assertThat(own).isEqualTo(alone).isEqualTo(together);
        } finally {
            Files.deleteIfExists(path);
        }
    }

    private static void waiting(Mpi mpi) throws InterruptedException {
        Communicator world = mpi.world();
        MpiBuffer buffer = MpiBuffer.of(new int[1]);
        if (world.rank() == 1) {
            assertThatThrownBy(() -> world.recv(buffer, 0, 1, Duration.ofMillis(20)))
                    .isInstanceOf(MpiTimeoutException.class);
            world.recv(buffer, 0, 2);
        } else {
            while (!mpi.hangReport().contains("rank 1: waiting in recv from rank 0 with tag 2")) {
                Thread.sleep(10);
            }
            world.isend(buffer, 1, 2).toFuture().join();
        }
    }

    private static void aFailedRank() {
        RuntimeException planned = new IllegalStateException("planned");
        assertThatThrownBy(() -> Mpi.runThreads(SIZE, mpi -> {
                    mpi.world().barrier();
                    if (mpi.world().rank() == 0) {
                        throw planned;
                    }
                    mpi.world().send(MpiBuffer.of(new byte[1 << 20]), 0, 1);
                }))
                .isSameAs(planned);
        assertThat(planned.getSuppressed()).hasSize(SIZE - 1).hasOnlyElementsOfType(PeerFailedException.class);
    }

    private static void whatNeedsLinux() {
        assertThat(Device.all()).isEmpty();
        List<Runnable> calls = List.of(
                () -> Device.of(Device.Vendor.CUDA, 0),
                () -> Mpi.join("any ticket"),
                () -> Mpi.builder().transport("tcp").runThreads(2, _ -> {}),
                () -> Mpi.builder().provider("tcp").init());
        for (Runnable call : calls) {
            assertThatThrownBy(call::run)
                    .isInstanceOf(MpiException.class)
                    .hasMessageContaining("needs Linux on amd64 or aarch64, and this is Mac OS X");
        }
    }

    private static byte[] pattern(int seed, int length) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }
}
