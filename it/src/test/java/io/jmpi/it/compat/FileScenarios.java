package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;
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
        assertFails(MPI.ERR_UNSUPPORTED_OPERATION, "external32", () -> file.read(new byte[8], 1, MPI.SHORT_INT));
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
