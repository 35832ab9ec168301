package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import mpi.Comm;
import mpi.Datatype;
import mpi.File;
import mpi.MPI;
import mpi.MPIException;

final class FileScenarios {
    private static final String NAME = "data";
    private static final int SCRATCH = MPI.MODE_CREATE | MPI.MODE_EXCL | MPI.MODE_RDWR | MPI.MODE_DELETE_ON_CLOSE;

    private FileScenarios() {}

    static void viewsInterleaveTheRanks() throws MPIException {
        int rank = WORLD.getRank();
        File file = new File(WORLD, NAME, SCRATCH);
        file.setView(4L * rank, MPI.INT, Datatype.createResized(MPI.INT, 0, 12), "native");
        file.writeAllBegin(new int[] {rank, 10 + rank}, 2, MPI.INT);
        assertThat(file.writeAllEnd(null).getCount(MPI.INT)).isEqualTo(2);
        assertThat(file.getByteOffset(file.getPosition())).isEqualTo(24 + 4 * rank);
        file.sync();
        file.seek(-1, MPI.SEEK_END);
        int[] in = new int[8];
        assertThat(file.iRead(in, 8, MPI.INT).waitStatus().getCount(MPI.INT)).isOne();
        assertThat(in[0]).isEqualTo(10 + rank);
        assertThat(file.getPosition()).isEqualTo(2);
        file.setView(0, MPI.INT, MPI.INT, "native");
        file.readAtAll(0, in, 8, MPI.INT);
        assertThat(in).containsExactly(0, 1, 2, 10, 11, 12, 0, 0);
        file.close();
        assertThat(Path.of(NAME)).doesNotExist();
    }

    static void accessesSpanManyChunksWithGapsOnBothSides() throws MPIException {
        int count = 300_001;
        Datatype everyOther = Datatype.createResized(MPI.INT, 0, 8);
        File file = new File(MPI.COMM_SELF, NAME + WORLD.getRank(), SCRATCH);
        file.setView(1, MPI.INT, Datatype.createVector(2, 1000, 1001, MPI.INT), "native");
        file.write(IntStream.range(0, 2 * count).toArray(), count, everyOther);
        int[] in = new int[count];
        file.readAt(0, in, count, MPI.INT);
        assertThat(Arrays.mismatch(in, IntStream.range(0, count).map(i -> 2 * i).toArray()))
                .isEqualTo(-1);
        file.close();
    }

    static void theSharedPointerGivesEachRankItsOwnPlace() throws MPIException {
        byte rank = (byte) WORLD.getRank();
        File file = new File(WORLD, NAME, SCRATCH);
        file.setAtomicity(true);
        file.writeOrdered(new byte[] {rank, rank}, rank, MPI.BYTE);
        file.writeShared(new byte[] {(byte) (10 + rank)}, 1, MPI.BYTE);
        file.sync();
        assertThat(file.getPositionShared()).isEqualTo(6);
        byte[] in = new byte[6];
        file.readAt(0, in, 6, MPI.BYTE);
        assertThat(in).startsWith(1, 2, 2).containsExactlyInAnyOrder(1, 2, 2, 10, 11, 12);
        file.seekShared(-3, MPI.SEEK_CUR);
        assertThat(file.readOrdered(in, 2, MPI.BYTE).getCount(MPI.BYTE)).isEqualTo(2 - rank);
        file.close();
    }

    static void external32IsBigEndian() throws MPIException, IOException {
        File file = new File(WORLD, NAME, SCRATCH);
        file.setView(0, MPI.SHORT, MPI.SHORT, "external32");
        short[] value = {(short) (0x100 + WORLD.getRank())};
        file.writeAtAll(WORLD.getRank(), value, 1, MPI.SHORT);
        file.sync();
        assertThat(Files.readAllBytes(Path.of(NAME))).containsExactly(1, 0, 1, 1, 1, 2);
        file.readAt(2, value, 1, MPI.SHORT);
        assertThat(value[0]).isEqualTo((short) 0x102);
        file.close();
    }

    /** Elements of six bytes do not divide a chunk. */
    static void external32SwapsEachNumberOfAMixedType() throws IOException {
        int count = 200_000;
        ByteBuffer pairs = MPI.newByteBuffer(8 * count);
        ByteBuffer expected = ByteBuffer.allocate(6 * count);
        for (int i = 0; i < count; i++) {
            pairs.putShort(8 * i, (short) i).putInt(8 * i + 4, -i);
            expected.putShort((short) i).putInt(-i);
        }
        String name = NAME + WORLD.getRank();
        File file = new File(MPI.COMM_SELF, name, SCRATCH);
        file.setView(0, MPI.BYTE, MPI.BYTE, "external32");
        file.write(pairs, count, MPI.SHORT_INT);
        assertThat(Arrays.mismatch(Files.readAllBytes(Path.of(name)), expected.array()))
                .isEqualTo(-1);
        ByteBuffer back = MPI.newByteBuffer(8 * count);
        file.readAt(0, back, count, MPI.SHORT_INT);
        assertThat(back.mismatch(pairs)).isEqualTo(-1);
        file.close();
    }

    static void anInterruptLeavesTheFileOpen() {
        int rank = WORLD.getRank();
        File file = new File(WORLD, NAME, SCRATCH);
        Thread.currentThread().interrupt();
        file.writeAt(rank, new byte[] {(byte) rank}, 1, MPI.BYTE);
        assertThat(file.getSize()).isGreaterThan(rank);
        assertThat(Thread.interrupted()).isTrue();
        file.sync();
        byte[] in = new byte[3];
        file.readAtAll(0, in, 3, MPI.BYTE);
        assertThat(in).containsExactly(0, 1, 2);
        file.close();
    }

    static void ranksThatDisagreeOnAFilesCollectiveHearOfIt() {
        boolean odd = WORLD.getRank() == 1;
        File file = new File(WORLD, NAME, SCRATCH);
        assertFails(MPI.ERR_NOT_SAME, "setSize", () -> file.setSize(odd ? 1 : 2));
        assertFails(MPI.ERR_NOT_SAME, "disagree", odd ? file::close : () -> file.writeAll(new byte[1], 1, MPI.BYTE));
        assertFails(MPI.ERR_NOT_SAME, "disagree", odd ? file::sync : file::close);
        file.close();
    }

    static void aMappedBufferWhoseFileIsCutShortFailsItsCall() throws IOException {
        int bytes = 1 << 16;
        Datatype everyOther = Datatype.createResized(MPI.INT, 0, 8);
        File file = new File(MPI.COMM_SELF, NAME + WORLD.getRank(), SCRATCH);
        file.writeAt(0, new byte[bytes], bytes, MPI.BYTE);
        Path path = Path.of("mapped" + WORLD.getRank());
        try (FileChannel channel = FileChannel.open(path, CREATE, READ, WRITE, DELETE_ON_CLOSE)) {
            ByteBuffer mapped =
                    channel.map(FileChannel.MapMode.READ_WRITE, 0, bytes).order(ByteOrder.nativeOrder());
            channel.truncate(0);
            for (Datatype type : List.of(MPI.INT, everyOther)) {
                int count = bytes / 8;
                List<Scenarios.Call> calls = List.of(
                        () -> file.write(mapped, count, type),
                        () -> file.read(mapped, count, type),
                        () -> WORLD.pack(mapped, count, type, new byte[bytes], 0),
                        () -> WORLD.unpack(new byte[bytes], 0, mapped, count, type),
                        () -> WORLD.bSend(mapped, 1, type, 0, 0),
                        () -> WORLD.send(mapped, 1, type, 0, 0),
                        () -> WORLD.send(mapped, count, type, 0, 0),
                        () -> Comm.reduceLocal(mapped, new int[bytes], count, type, MPI.SUM));
                calls.forEach(call -> assertFails(MPI.ERR_OTHER, "cut short", call));
            }
        }
        assertThat(file.getPosition()).isZero();
        WORLD.barrier();
        assertThat(WORLD.iProbe(MPI.ANY_SOURCE, MPI.ANY_TAG)).isNull();
        file.close();
    }

    static void sizesChangeAndAppendingStartsAtTheEnd() throws MPIException {
        File file = new File(WORLD, NAME, SCRATCH);
        file.setSize(100);
        file.preallocate(50);
        assertThat(file.getSize()).isEqualTo(100);
        file.setSize(10);
        file.preallocate(20);
        File appending = new File(WORLD, NAME, MPI.MODE_WRONLY | MPI.MODE_APPEND);
        assertThat(new long[] {appending.getPosition(), appending.getPositionShared()})
                .containsExactly(20, 20);
        assertFails(MPI.ERR_ACCESS, "MODE_WRONLY", () -> appending.read(new byte[1], 1, MPI.BYTE));
        appending.close();
        assertFails(MPI.ERR_FILE_EXISTS, "MODE_EXCL", () -> new File(WORLD, NAME, SCRATCH));
        file.close();
        assertFails(MPI.ERR_FILE, "closed", file::getSize);
    }

    static void aFileThatOneRankCannotOpenFailsAtAll() throws MPIException {
        String name = WORLD.getRank() == 2 ? "missing" : "/dev/null";
        assertFails(MPI.ERR_NO_SUCH_FILE, "missing", () -> new File(WORLD, name, MPI.MODE_RDONLY));
        assertFails(MPI.ERR_AMODE, "exactly one", () -> new File(WORLD, NAME, MPI.MODE_CREATE));
    }
}
