package io.jmpi;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Parallel files, on ranks that are threads. */
@Timeout(120)
class ParallelFileTest {
    private static final int MIB = 1 << 20;

    @TempDir
    Path folder;

    private Path path() {
        return folder.resolve("data");
    }

    /** The file is longer than one round's stripes, and the ranks' shares are uneven, with one of them empty. */
    @Test
    void columnsOfAMatrixAreMergedIntoFewCalls() throws IOException {
        int rows = 70_000;
        int[] starts = {0, 3, 3, 13};
        int width = starts[3];
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            int first = starts[world.rank()];
            int columns = starts[world.rank() + 1] - first;
            int[] own = IntStream.range(0, rows * columns)
                    .map(i -> i / columns * width + first + i % columns)
                    .toArray();
            int[] back = new int[own.length];
            try (ParallelFile file = ParallelFile.open(world, path(), CREATE_NEW, READ, WRITE)) {
                file.setView(
                        0,
                        Datatype.subarray(
                                new long[] {rows, width},
                                new long[] {rows, columns},
                                new long[] {0, first},
                                Datatype.INT));
                long before = systemCalls();
                file.writeAll(MpiBuffer.of(own), 0);
                assertThat(file.readAll(MpiBuffer.of(back), 0)).isEqualTo(4L * own.length);
                // Unmerged, there would be two for each row. Loading classes takes some too.
                assertThat(systemCalls() - before).isLessThan(rows / 10);
                file.sync();
                assertThat(file.size()).isEqualTo(4L * rows * width);
            }
            assertThat(Arrays.mismatch(back, own)).isEqualTo(-1);
        });
        int[] stored = MemorySegment.ofArray(Files.readAllBytes(path())).toArray(ValueLayout.JAVA_INT_UNALIGNED);
        assertThat(Arrays.mismatch(stored, IntStream.range(0, rows * width).toArray()))
                .isEqualTo(-1);
    }

    /** Each seed deals out blocks and holes. Some ranks get long blocks, and some list theirs backwards. */
    @Test
    void randomViewsChangeTheirOwnBytesAndNoHole() {
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            for (int seed = 0; seed < 8; seed++) {
                Random random = new Random(seed);
                byte[] old = new byte[1 + random.nextInt(4 * MIB)];
                Arrays.fill(old, (byte) -1);
                byte[] expected = old.clone();
                List<int[]> blocks = new ArrayList<>();
                for (int at = 0, length; at < old.length; at += length) {
                    int owner = random.nextInt(4);
                    length = Math.min(old.length - at, 1 + random.nextInt(owner == 0 && seed > 5 ? 300_000 : 5000));
                    for (int i = at; owner < 3 && i < at + length; i++) {
                        expected[i] = (byte) (i % 251);
                    }
                    if (owner == world.rank()) {
                        blocks.add(seed % 4 == owner ? 0 : blocks.size(), new int[] {at, length});
                    }
                }
                if (world.rank() == 0) {
                    Files.write(path(), old);
                }
                writeAndReadBack(world, blocks, expected, seed % 3 > 0);
                assertThat(Arrays.mismatch(Files.readAllBytes(path()), expected))
                        .as("seed %d", seed)
                        .isEqualTo(-1);
                world.barrier();
            }
        });
    }

    private void writeAndReadBack(Communicator world, List<int[]> blocks, byte[] contents, boolean together) {
        Datatype layout = Datatype.indexed(
                blocks.stream().mapToLong(block -> block[1]).toArray(),
                blocks.stream().mapToLong(block -> block[0]).toArray(),
                Datatype.BYTE);
        MpiBuffer withGaps = MpiBuffer.of(contents).as(layout, 0, 1);
        byte[] packed = new byte[(int) layout.byteSize()];
        withGaps.copyTo(MpiBuffer.of(packed));
        try (ParallelFile file = ParallelFile.open(world, path(), READ, WRITE);
                Arena arena = Arena.ofConfined()) {
            MemorySegment back = arena.allocate(packed.length);
            MpiBuffer room = MpiBuffer.of(back, Datatype.BYTE);
            file.setView(0, layout);
            if (together) {
                file.writeAll(withGaps, 0);
            } else {
                file.write(withGaps, 0);
            }
            assertThat(together ? file.readAll(room, 0) : file.read(room, 0)).isEqualTo(packed.length);
            assertThat(back.mismatch(MemorySegment.ofArray(packed))).isEqualTo(-1);
        }
        world.barrier();
    }

    @Test
    void aViewRepeatsAfterItsDisplacementAndAReadStopsAtTheEnd() throws IOException {
        Files.write(path(), new byte[100]);
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int rank = world.rank();
            try (ParallelFile file = ParallelFile.open(world, path(), TRUNCATE_EXISTING, READ, WRITE)) {
                file.setView(1 + rank, Datatype.BYTE.resized(0, 2));
                file.writeAll(MpiBuffer.of(rank == 0 ? new byte[] {1, 3, 5} : new byte[] {2, 4}), 1);
                for (boolean together : new boolean[] {true, false}) {
                    byte[] back = {9, 9, 9};
                    MpiBuffer room = MpiBuffer.of(back);
                    assertThat(together ? file.readAll(room, 2) : file.read(room, 2))
                            .isEqualTo(2 - rank);
                    assertThat(back).isEqualTo(rank == 0 ? new byte[] {3, 5, 9} : new byte[] {4, 9, 9});
                    assertThat(together ? file.readAll(room, 50) : file.read(room, 50))
                            .isZero();
                }
            }
        });
        assertThat(Files.readAllBytes(path())).containsExactly(0, 0, 0, 1, 2, 3, 4, 5);
    }

    @Test
    void blocksMayLieGigabytesApart() {
        Mpi.runThreads(2, mpi -> {
            int rank = mpi.world().rank();
            try (ParallelFile file = ParallelFile.open(mpi.world(), path(), CREATE, READ, WRITE)) {
                file.setView(8L * rank, Datatype.LONG.resized(0, 3L << 30));
                file.writeAll(MpiBuffer.of(new long[] {10 + rank, 20 + rank}), 0);
                file.setView(3L << 30, Datatype.LONG);
                long[] back = new long[2];
                assertThat(file.readAll(MpiBuffer.of(back), 0)).isEqualTo(16);
                assertThat(back).containsExactly(20, 21);
            }
        });
    }

    @Test
    void aFailedOpenThrowsAlikeAtAllRanksAndChangesNothing() throws IOException {
        Files.writeString(path(), "kept");
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            assertThatThrownBy(() -> ParallelFile.open(world, folder.resolve("missing/data"), CREATE, WRITE))
                    .isInstanceOf(UncheckedIOException.class)
                    .hasCauseInstanceOf(NoSuchFileException.class)
                    .hasMessageContaining("it, or its folder, does not exist");
            assertThatThrownBy(() -> ParallelFile.open(world, path(), CREATE_NEW, WRITE))
                    .hasCauseInstanceOf(FileAlreadyExistsException.class);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ParallelFile.open(world, path(), APPEND))
                    .withMessageContaining("choose from");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ParallelFile.open(world, path(), CREATE))
                    .withMessageContaining("give WRITE too");
            Path own = world.rank() == 0 ? path() : folder.resolve("other");
            assertThatThrownBy(() -> ParallelFile.open(world, own, TRUNCATE_EXISTING, WRITE))
                    .hasMessageContaining("another rank made a different call");
            ParallelFile file = ParallelFile.open(world, path());
            assertThatIllegalStateException()
                    .isThrownBy(() -> file.writeAll(MpiBuffer.of(new byte[1]), 0))
                    .withMessageContaining("open it with WRITE");
            file.close();
            file.close();
            assertThatIllegalStateException().isThrownBy(file::size).withMessageContaining("is closed");
        });
        assertThat(path()).hasContent("kept");
    }

    @Test
    void aMistakeAtOneRankThrowsAtAllAndLeavesTheFileUsable() {
        Mpi.runThreads(2, mpi -> {
            int rank = mpi.world().rank();
            MpiBuffer one = MpiBuffer.of(new int[] {rank});
            try (ParallelFile file = ParallelFile.open(mpi.world(), path(), CREATE, READ, WRITE)) {
                assertThatIllegalArgumentException().isThrownBy(() -> file.setView(-1, Datatype.INT));
                assertThatIllegalArgumentException().isThrownBy(() -> file.setView(0, Datatype.INT.resized(0, 0)));
                file.setView(0, Datatype.INT);
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> file.writeAll(one, -rank))
                        .withMessageContaining(rank == 0 ? "failed at rank 1: position -1" : "position -1");
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> file.writeAll(one, rank * Long.MAX_VALUE))
                        .withMessageContaining("beyond 2^62");
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> file.writeAll(rank == 0 ? MpiBuffer.of(new float[1]) : one, 0))
                        .withMessageContaining("the view holds INT");
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> file.writeAll(one, rank))
                        .withMessageContaining("positions count bytes, so multiply an index by 4");
                file.setView(0, Datatype.contiguous(2, Datatype.INT).resized(0, 4));
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> file.writeAll(MpiBuffer.of(new int[4]), 0))
                        .withMessageContaining("overwrite its own data");
                file.setView(0, Datatype.INT);
                assertThatThrownBy(rank == 0 ? file::sync : () -> file.writeAll(one, 0))
                        .hasMessageContaining("another rank made a different call");
                assertThat(file.size()).isZero();
                file.writeAll(one, 4L * rank);
                assertThat(file.size()).isEqualTo(8);
            }
        });
    }

    /** The copies of the column reach into each other, but share no byte. */
    @Test
    void aViewOfInterleavedColumnsTransposesAMatrix() throws IOException {
        Mpi.runThreads(1, mpi -> {
            try (ParallelFile file = ParallelFile.open(mpi.world(), path(), CREATE, WRITE)) {
                file.setView(0, Datatype.vector(2, 1, 3, Datatype.BYTE).resized(0, 1));
                file.writeAll(MpiBuffer.of(new byte[] {1, 2, 3, 4, 5, 6}), 0);
            }
        });
        assertThat(Files.readAllBytes(path())).containsExactly(1, 3, 5, 2, 4, 6);
    }

    @Test
    void aCollectiveCallThatOnlyOneRankMakesIsNamedInTheError() {
        assertThatThrownBy(() -> Mpi.runThreads(2, mpi -> {
                    try (ParallelFile file = ParallelFile.open(mpi.world(), path(), CREATE, WRITE)) {
                        if (mpi.world().rank() == 0) {
                            assertThatThrownBy(() -> file.writeAll(MpiBuffer.of(new int[1]), 0))
                                    .hasMessageContaining("writeAll of " + path() + ", which all ranks must call");
                        }
                    }
                    mpi.world().barrier();
                    throw new IllegalStateException("checked");
                }))
                .hasMessage("checked");
    }

    /** Only rank 1 writes: first as the owner of the second stripe, and then because its block is long. */
    @Test
    void aFullDiskAtOneRankThrowsAtAll() {
        Mpi.runThreads(3, mpi -> {
            int rank = mpi.world().rank();
            try (ParallelFile file = ParallelFile.open(mpi.world(), Path.of("/dev/full"), WRITE)) {
                for (int length : new int[] {8, rank == 1 ? MIB : 0}) {
                    assertThatThrownBy(() -> file.writeAll(MpiBuffer.of(new byte[length]), MIB + 8L * rank))
                            .isInstanceOf(UncheckedIOException.class)
                            .hasMessageContaining((rank == 1 ? "" : "failed at rank 1: ") + "cannot write /dev/full");
                }
            }
        });
    }

    @Test
    void anInterruptNeitherClosesTheFileNorLeavesARankWaiting() {
        CompletableFuture<Thread> waiting = new CompletableFuture<>();
        CompletableFuture<Boolean> gaveUp = new CompletableFuture<>();
        Mpi.runThreads(2, mpi -> {
            int rank = mpi.world().rank();
            MpiBuffer one = MpiBuffer.of(new byte[] {7});
            try (ParallelFile file = ParallelFile.open(mpi.world(), path(), CREATE, READ, WRITE)) {
                if (rank == 0) {
                    Thread.currentThread().interrupt();
                    file.write(one, 2);
                    assertThatThrownBy(() -> file.writeAll(one, 0)).hasMessageContaining("must be called again");
                    assertThat(Thread.interrupted()).isTrue();
                }
                file.writeAll(one, rank);
                if (rank == 0) {
                    waiting.complete(Thread.currentThread());
                    assertThatThrownBy(file::sync).hasCauseInstanceOf(InterruptedException.class);
                    assertThat(Thread.interrupted()).isTrue();
                    gaveUp.complete(true);
                } else {
                    Thread other = waiting.get();
                    while (Arrays.stream(other.getStackTrace())
                            .noneMatch(frame -> frame.getMethodName().equals("awaitRest"))) {
                        Thread.sleep(10);
                    }
                    other.interrupt();
                    gaveUp.get();
                }
                assertThatThrownBy(() -> file.writeAll(one, 0)).isInstanceOf(MpiException.class);
                byte[] back = new byte[3];
                assertThat(file.read(MpiBuffer.of(back), 0)).isEqualTo(3);
                assertThat(back).containsOnly(7);
                mpi.world().barrier();
            }
            ParallelFile.open(mpi.world(), path()).close();
        });
    }

    @Test
    void theSurvivorsOfADeadRankOpenTheFileAgain() throws IOException {
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer own = MpiBuffer.of(new byte[] {(byte) (1 + world.rank())});
            try (ParallelFile file = ParallelFile.open(world, path(), CREATE, WRITE)) {
                assertThat(world.agree(true)).isTrue();
                if (world.rank() == 2) {
                    world.owner.fail("it is gone");
                    return;
                }
                assertThatThrownBy(() -> file.writeAll(own, world.rank())).isInstanceOf(PeerFailedException.class);
            }
            try (ParallelFile file = ParallelFile.open(world.shrink(), path(), WRITE)) {
                file.writeAll(own, world.rank());
            }
        });
        assertThat(Files.readAllBytes(path())).containsExactly(1, 2);
    }

    /** How many reads and writes the calling thread has asked Linux for. */
    private static long systemCalls() throws IOException {
        return Files.readAllLines(Path.of("/proc/thread-self/io")).stream()
                .filter(line -> line.startsWith("sysc"))
                .mapToLong(line -> Long.parseLong(line.substring(line.indexOf(' ') + 1)))
                .sum();
    }
}
