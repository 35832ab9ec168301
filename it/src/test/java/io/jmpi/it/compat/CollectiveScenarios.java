package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import mpi.Comm;
import mpi.Datatype;
import mpi.DoubleComplex;
import mpi.DoubleInt;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;
import mpi.Prequest;
import mpi.Request;
import mpi.UserFunction;

final class CollectiveScenarios {
    private static final int[] COUNTS = {1, 0, 2};
    private static final int[] BACKWARDS = {3, 0, 0};

    /** Appends decimal digits, and so shows the order of its operands. */
    private static final UserFunction APPEND = new UserFunction() {
        @Override
        public void call(Object inVec, Object inOutVec, int count, Datatype datatype) {
            long[] right = (long[]) inOutVec;
            Arrays.setAll(right, i -> Long.parseLong(((long[]) inVec)[i] + "" + right[i]));
        }
    };

    private CollectiveScenarios() {}

    static void onlyTheRootNeedsTheRootsArguments() throws MPIException {
        int rank = WORLD.getRank();
        boolean root = rank == 2;
        int[] all = root ? new int[4] : null;
        Datatype type = root ? MPI.INT : null;
        WORLD.gatherv(
                new int[] {rank + 1, rank + 2},
                COUNTS[rank],
                MPI.INT,
                all,
                root ? COUNTS : null,
                root ? BACKWARDS : null,
                type,
                2);
        assertThat(all).isEqualTo(root ? new int[] {3, 4, 0, 1} : null);
        int[] own = new int[1];
        WORLD.iScatter(all, 1, type, own, 1, MPI.INT, 2).waitFor();
        assertThat(own[0]).isEqualTo(new int[] {3, 4, 0}[rank]);
    }

    static void receiversMayGiveTooLargeACount() throws MPIException {
        int rank = WORLD.getRank();
        for (int count : new int[] {0, 6, 7, 50_000}) {
            int[] expected = Arrays.copyOf(IntStream.rangeClosed(1, count).toArray(), count + 9);
            int[] buffer = rank == 1 ? expected.clone() : new int[count + 9];
            WORLD.bcast(buffer, rank == 1 ? count : count + 9, MPI.INT, 1);
            assertThat(Arrays.mismatch(buffer, expected)).isEqualTo(-1);
        }
        int[] twos = {2, 2, 2};
        int[] offsets = {0, 2, 4};
        int[] all = new int[6];
        WORLD.gatherv(new int[] {rank + 1}, 1, MPI.INT, all, twos, offsets, MPI.INT, 0);
        assertThat(all).isEqualTo(rank == 0 ? new int[] {1, 0, 2, 0, 3, 0} : new int[6]);
        int[] own = {-1, -1, -1};
        WORLD.scatterv(all, twos, offsets, MPI.INT, own, 3, MPI.INT, 0);
        assertThat(own).containsExactly(rank + 1, 0, -1);
    }

    static void aBroadcastThatDoesNotFitIsTruncated() throws MPIException {
        if (WORLD.getRank() == 0) {
            WORLD.bcast(new int[2], 2, MPI.INT, 0);
        } else {
            assertFails(MPI.ERR_TRUNCATE, "8 bytes", () -> WORLD.bcast(new int[2], 1, MPI.INT, 0));
        }
    }

    /** Each of these calls first moves a length. The other ranks must not take the next call for the rest of it. */
    static void aCallThatFailsAfterItsLengthHasMovedEndsTheLaterOnes() throws MPIException {
        int[] counts = {64, 64, 64};
        int[] offsets = {0, 64, 128};
        List<BiConsumer<Intracomm, Object>> calls = List.of(
                (comm, own) -> comm.bcast(own, 2, MPI.BYTE, 0),
                (comm, own) -> comm.bcast(own, 64, MPI.BYTE, 0),
                (comm, own) -> comm.scatterv(new byte[192], counts, offsets, MPI.BYTE, own, 64, MPI.BYTE, 0),
                (comm, own) -> comm.gatherv(own, 64, MPI.BYTE, new byte[192], counts, offsets, MPI.BYTE, 0));
        for (BiConsumer<Intracomm, Object> call : calls) {
            Intracomm comm = WORLD.dup();
            Arena arena = Arena.ofShared();
            ByteBuffer freed = arena.allocate(64).asByteBuffer();
            arena.close();

            assertThatThrownBy(() -> {
                        if (comm.getRank() == 1) {
                            assertThatThrownBy(() -> call.accept(comm, freed)).isInstanceOf(MPIException.class);
                        }
                        call.accept(comm, new byte[64]);
                        comm.barrier();
                    })
                    .hasMessageContainingAll("rank 1 abandoned", "halfway");
            WORLD.barrier();
            comm.free();
        }
    }

    static void rootedCollectivesWorkInPlace() throws MPIException {
        int rank = WORLD.getRank();
        int[] buffer = rank == 1 ? new int[] {0, 11, 0} : new int[] {10 + rank};
        WORLD.gather(buffer, 1, MPI.INT, 1);
        assertThat(buffer).isEqualTo(rank == 1 ? new int[] {10, 11, 12} : new int[] {10 + rank});
        Arrays.setAll(buffer, i -> -i);
        WORLD.scatter(buffer, 1, MPI.INT, 1);
        assertThat(buffer[rank == 1 ? 1 : 0]).isEqualTo(-rank);
    }

    static void oneArrayMayBeBothInputAndOutput() throws MPIException {
        int[] buffer = {WORLD.getRank() + 1, 0, 0};
        WORLD.allGather(buffer, 1, MPI.INT, buffer, 1, MPI.INT);
        assertThat(buffer).containsExactly(1, 2, 3);
    }

    static void oneArrayServesAsBothBuffers() throws MPIException {
        int rank = WORLD.getRank();
        int[] ones = {1, 1, 1};
        int[] places = {0, 1, 2};
        int[] both = {rank, -1, -1};
        WORLD.allGatherv(both, 1, MPI.INT, both, ones, places, MPI.INT);
        assertThat(both).containsExactly(0, 1, 2);
        WORLD.scatterv(both, ones, places, MPI.INT, both, 1, MPI.INT, 1);
        WORLD.gatherv(both, 1, MPI.INT, both, ones, new int[] {2, 1, 0}, MPI.INT, 1);
        assertThat(both).containsExactly(rank == 1 ? new int[] {2, 1, 0} : new int[] {rank, 1, 2});

        int count = 100_000;
        Datatype evens = Datatype.createVector(count, 1, 2, MPI.INT);
        int[] shifted = IntStream.rangeClosed(0, 2 * count).toArray();
        WORLD.sendRecv(shifted, 1, evens, (rank + 1) % 3, 0, MPI.slice(shifted, 2), 1, evens, (rank + 2) % 3, 0);
        assertThat(IntStream.range(0, count).filter(i -> shifted[2 * i + 2] != 2 * i))
                .isEmpty();
    }

    static void aPersistentRequestOutlivesItsCommunicatorAndNobodyNeedsNoBuffer() throws MPIException {
        Comm copy = WORLD.dup();
        int[] received = {-1};
        Prequest[] pair = {
            copy.sendInit(new int[] {7}, 1, MPI.INT, copy.getRank(), 0),
            copy.recvInit(received, 1, MPI.INT, copy.getRank(), 0),
            copy.sendInit((Object) null, 5, MPI.INT, MPI.PROC_NULL, 0)
        };
        copy.free();
        Prequest.startAll(pair);
        Request.waitAll(pair);
        assertThat(received).containsExactly(7);
    }

    static void aResizedColumnTransposes() throws MPIException {
        Datatype column = Datatype.createResized(Datatype.createVector(2, 1, 3, MPI.INT), 0, 4);
        int[] matrix = new int[6];
        WORLD.allGather(new int[] {WORLD.getRank(), 10 + WORLD.getRank()}, 2, MPI.INT, matrix, 1, column);
        assertThat(matrix).containsExactly(0, 1, 2, 10, 11, 12);
        matrix[(WORLD.getRank() + 1) % 3] = -1;
        WORLD.allGather(matrix, 1, column);
        assertThat(matrix).containsExactly(0, 1, 2, 10, 11, 12);
    }

    static void allToAllwTakesATypeAndAByteOffsetForEachRank() throws MPIException {
        int rank = WORLD.getRank();
        int[] ones = {1, 1, 1};
        Datatype[] ints = {MPI.INT, MPI.INT, MPI.INT};
        int[] in = new int[3];
        WORLD.iAllToAllw(
                        new int[] {rank, 10 + rank, 20 + rank},
                        ones,
                        new int[] {0, 4, 8},
                        ints,
                        in,
                        ones,
                        new int[] {8, 4, 0},
                        ints)
                .waitFor();
        assertThat(in).containsExactly(10 * rank + 2, 10 * rank + 1, 10 * rank);
    }

    static void functionsSeeTheRanksInOrder() throws MPIException {
        int rank = WORLD.getRank();
        Op append = new Op(APPEND, false);
        long[] own = {rank + 1};
        long[] result = new long[1];
        WORLD.iAllReduce(own, result, 1, MPI.LONG, append).waitFor();
        assertThat(result).containsExactly(123);
        WORLD.exScan(own, rank == 0 ? null : result, 1, MPI.LONG, append);
        assertThat(result[0]).isEqualTo(new long[] {123, 1, 12}[rank]);
        result[0] = 9;
        Comm.reduceLocal(own, result, 1, MPI.LONG, append);
        assertThat(result).containsExactly(10 * (rank + 1) + 9);
    }

    static void predefinedOperatorsKnowEachKindOfType() throws MPIException {
        int rank = WORLD.getRank();
        byte[] unsigned = {(byte) (100 * rank)};
        WORLD.allReduce(unsigned, 1, MPI.BYTE, MPI.MAX);
        assertThat(unsigned).containsExactly(200);
        ByteBuffer onHeap = MPI.slice(new byte[9], 1).putDouble(0, rank);
        WORLD.allReduce(onHeap, 1, MPI.DOUBLE, MPI.SUM);
        assertThat(onHeap.getDouble(0)).isEqualTo(3);
        boolean[] flags = {rank == 1, false};
        WORLD.allReduce(flags, 2, MPI.BOOLEAN, MPI.LOR);
        assertThat(flags).containsExactly(true, false);
        double[] complex = {0, 1};
        WORLD.allReduce(complex, 1, MPI.DOUBLE_COMPLEX, MPI.PROD);
        assertThat(DoubleComplex.get(complex).getImag()).isEqualTo(-1);
        byte[] pair = new byte[MPI.DOUBLE_INT.getExtent()];
        DoubleInt.Data located = MPI.doubleInt.getData(pair);
        located.putValue(rank % 2);
        located.putIndex(rank);
        WORLD.allReduce(pair, 1, MPI.DOUBLE_INT, MPI.MAXLOC);
        assertThat(located.getIndex()).isOne();
    }

    static void reduceScatterInPlaceLeavesItsResultAtTheStart() throws MPIException {
        int[] buffer = {1, 2, 3};
        WORLD.reduceScatter(buffer, COUNTS, MPI.INT, MPI.SUM);
        assertThat(Arrays.copyOf(buffer, COUNTS[WORLD.getRank()]))
                .isEqualTo(new int[][] {{3}, {}, {6, 9}}[WORLD.getRank()]);
    }
}
