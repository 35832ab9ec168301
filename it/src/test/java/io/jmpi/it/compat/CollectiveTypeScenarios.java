package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.SIZE;
import static io.jmpi.it.compat.Scenarios.WORLD;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/** Collectives in which rank 0 gives another datatype than the other ranks. */
final class CollectiveTypeScenarios {
    private static final int ROOM = 1024;

    private CollectiveTypeScenarios() {}

    static void ranksThatDisagreeOnTheBasicTypeHearOfIt() {
        Datatype spread = Datatype.createResized(MPI.DOUBLE, 0, 16);
        assertAllRefused(byRank(MPI.INT, MPI.FLOAT), 1);
        assertAllRefused(byRank(MPI.LONG, spread), 8);
    }

    static void typesWithOneSignatureAgree() {
        Datatype twoInts = Datatype.createVector(2, 1, 2, MPI.INT);
        Datatype mixed =
                Datatype.createStruct(new int[] {1, 1}, new int[] {0, 8}, new Datatype[] {MPI.DOUBLE, MPI.INT});
        assertAllAccepted(byRank(MPI.INT2, twoInts), 4);
        assertAllAccepted(byRank(MPI.DOUBLE_INT, mixed), 1);
        assertAllAccepted(byRank(MPI.FLOAT_COMPLEX, Datatype.createContiguous(2, MPI.FLOAT)), 1);
    }

    static void bytesAndEmptyBlocksAgreeWithEveryType() {
        for (Datatype bytes : List.of(MPI.BYTE, MPI.PACKED)) {
            assertAllAccepted(byRank(bytes, MPI.INT), byRank(4, 1));
            assertAllAccepted(byRank(MPI.DOUBLE, bytes), byRank(8, 64));
        }
        assertAllAccepted(byRank(MPI.INT, MPI.DOUBLE), 0);
    }

    static void packedBlocksMayBeOfDifferentTypes() {
        ByteBuffer all = MPI.newByteBuffer(4 * SIZE);
        WORLD.allGather(byRank(new int[] {3}, new float[] {2}), 1, byRank(MPI.INT, MPI.FLOAT), all, 4, MPI.PACKED);
        assertThat(all.getInt(0)).isEqualTo(3);
        assertThat(all.getFloat(4)).isEqualTo(2);
    }

    static void tooLargeACountDoesNotHideAnotherType() {
        Datatype type = byRank(MPI.INT, MPI.DOUBLE);
        int[] counts = {7, 7, 7};
        int[] starts = {0, 7, 14};
        assertThat(ranksThatFail(comm -> comm.bcast(new byte[ROOM], 7, type, 0)))
                .isPositive();
        assertThat(ranksThatFail(
                        comm -> comm.scatterv(new byte[ROOM], counts, starts, type, new byte[ROOM], 7, type, 0)))
                .isPositive();
        assertThat(ranksThatFail(
                        comm -> comm.gatherv(new byte[ROOM], 7, type, new byte[ROOM], counts, starts, type, 1)))
                .isPositive();
    }

    private static void assertAllRefused(Datatype type, int count) {
        collectives(type, count)
                .forEach(
                        (name, call) -> assertThat(ranksThatFail(call)).as(name).isPositive());
    }

    private static void assertAllAccepted(Datatype type, int count) {
        collectives(type, count).values().forEach(call -> call.accept(WORLD));
    }

    private static int ranksThatFail(Consumer<Intracomm> call) {
        Intracomm comm = WORLD.dup();
        int[] failures = {0};
        try {
            call.accept(comm);
            comm.barrier();
        } catch (MPIException e) {
            assertThat(e).hasMessageContaining("disagree");
            failures[0] = 1;
        }
        WORLD.allReduce(failures, 1, MPI.INT, MPI.SUM);
        comm.free();
        return failures[0];
    }

    private static Map<String, Consumer<Intracomm>> collectives(Datatype t, int n) {
        byte[] in = new byte[ROOM];
        byte[] out = new byte[ROOM];
        int[] counts = IntStream.range(0, SIZE).map(_ -> n).toArray();
        int[] starts = IntStream.range(0, SIZE).map(rank -> rank * n).toArray();
        Map<String, Consumer<Intracomm>> calls = new LinkedHashMap<>();
        calls.put("bcast", c -> c.bcast(in, n, t, 0));
        calls.put("iBcast", c -> c.iBcast(in, n, t, 0).waitFor());
        calls.put("gather", c -> c.gather(in, n, t, out, n, t, 0));
        calls.put("iGather", c -> c.iGather(in, n, t, out, n, t, 0).waitFor());
        calls.put("gatherv", c -> c.gatherv(in, n, t, out, counts, starts, t, 0));
        calls.put(
                "iGatherv", c -> c.iGatherv(in, n, t, out, counts, starts, t, 0).waitFor());
        calls.put("scatter", c -> c.scatter(in, n, t, out, n, t, 0));
        calls.put("iScatter", c -> c.iScatter(in, n, t, out, n, t, 0).waitFor());
        calls.put("scatterv", c -> c.scatterv(in, counts, starts, t, out, n, t, 0));
        calls.put(
                "iScatterv",
                c -> c.iScatterv(in, counts, starts, t, out, n, t, 0).waitFor());
        calls.put("allGather", c -> c.allGather(in, n, t, out, n, t));
        calls.put("iAllGather", c -> c.iAllGather(in, n, t, out, n, t).waitFor());
        calls.put("allGatherv", c -> c.allGatherv(in, n, t, out, counts, starts, t));
        calls.put(
                "iAllGatherv",
                c -> c.iAllGatherv(in, n, t, out, counts, starts, t).waitFor());
        calls.put("allToAll", c -> c.allToAll(in, n, t, out, n, t));
        calls.put("iAllToAll", c -> c.iAllToAll(in, n, t, out, n, t).waitFor());
        calls.put("allToAllv", c -> c.allToAllv(in, counts, starts, t, out, counts, starts, t));
        calls.put(
                "iAllToAllv",
                c -> c.iAllToAllv(in, counts, starts, t, out, counts, starts, t).waitFor());
        calls.put("allGather in place", c -> c.allGather(out, n, t));
        return calls;
    }

    private static <T> T byRank(T atRankZero, T elsewhere) {
        return WORLD.getRank() == 0 ? atRankZero : elsewhere;
    }
}
