package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import mpi.Datatype;
import mpi.Interop;
import mpi.MPI;
import mpi.MPIException;
import mpi.Win;

final class WindowScenarios {
    private WindowScenarios() {}

    static void displacementsCountInTheTargetsUnit() throws MPIException {
        int rank = WORLD.getRank();
        int[] memory = new int[6];
        Win win = new Win(IntBuffer.wrap(memory), 6, rank + 1, MPI.INFO_NULL, WORLD);
        win.fence(0);
        win.put(
                IntBuffer.wrap(new int[] {7, 8}),
                2,
                MPI.INT,
                (rank + 1) % 3,
                1,
                1,
                Datatype.createVector(2, 1, 2, MPI.INT));
        win.fence(0);
        int[] expected = new int[6];
        expected[rank + 1] = 7;
        expected[rank + 3] = 8;
        assertThat(memory).isEqualTo(expected);
        assertThat(win.getAttr(MPI.WIN_DISP_UNIT)).isEqualTo(4 * (rank + 1));
        win.free();
    }

    static void postAndStartPairRanks() throws MPIException {
        int rank = WORLD.getRank();
        DoubleBuffer sum = MPI.newDoubleBuffer(2);
        Win win = new Win(sum, 2, 1, MPI.INFO_NULL, WORLD);
        if (rank == 0) {
            win.post(WORLD.getGroup().excl(new int[] {0}), 0);
            win.waitFor();
            assertThat(new double[] {sum.get(0), sum.get(1)}).containsExactly(3, 2);
        } else {
            win.start(WORLD.getGroup().incl(new int[] {0}), 0);
            win.accumulate(
                    DoubleBuffer.wrap(new double[] {rank, 1}),
                    1,
                    MPI.DOUBLE_COMPLEX,
                    0,
                    0,
                    1,
                    MPI.DOUBLE_COMPLEX,
                    MPI.SUM);
            win.complete();
        }
        win.free();
    }

    static void anAllocatedWindowCountsAtomically() throws MPIException {
        LongBuffer before = MPI.newLongBuffer(1);
        Win win = new Win(1, 1, MPI.INFO_NULL, WORLD, before, Win.FLAVOR_SHARED);
        win.lockAll(0);
        win.fetchAndOp(LongBuffer.wrap(new long[] {1}), before, MPI.LONG, 0, 0, MPI.SUM);
        win.unlockAll();
        long[] all = new long[3];
        WORLD.allGather(before, 1, MPI.LONG, all, 1, MPI.LONG);
        assertThat(all).containsExactlyInAnyOrder(0, 1, 2);
        assertThat(Interop.window(win).buffer().segment().get(ValueLayout.JAVA_LONG, 0))
                .isEqualTo(WORLD.getRank() == 0 ? 3 : 0);
        win.free();
    }

    static void attachedMemoryHasADisplacement() throws MPIException {
        Win win = new Win(MPI.INFO_NULL, WORLD);
        IntBuffer own = MPI.newIntBuffer(1).put(0, 40 + WORLD.getRank());
        win.attach(own, 1);
        int[] displacement = {Interop.displacement(win, own)};
        WORLD.bcast(displacement, 1, MPI.INT, 2);
        IntBuffer seen = MPI.newIntBuffer(2);
        win.lock(MPI.LOCK_SHARED, 2, 0);
        win.rGet(seen, 2, MPI.INT, 2, displacement[0], 1, MPI.INT).waitFor();
        win.unlock(2);
        assertThat(seen.get(0)).isEqualTo(42);
        WORLD.barrier();
        win.detach(own);
        win.free();
    }

    static void anAccessMayEndInsideAnElement() throws MPIException {
        Datatype everyOther = Datatype.createVector(3, 1, 2, MPI.INT);
        everyOther.commit();
        int[] memory = {1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
        int[] got = new int[10];
        int[] fetched = new int[10];
        int next = (WORLD.getRank() + 1) % 3;
        IntBuffer four = IntBuffer.wrap(new int[] {5, 6, 7, 8});
        Win win = new Win(IntBuffer.wrap(memory), memory.length, 1, MPI.INFO_NULL, WORLD);
        win.fence(0);
        win.get(IntBuffer.wrap(got), 2, everyOther, next, 0, 4, MPI.INT);
        win.put(four, 4, MPI.INT, next, 4, 2, everyOther);
        win.fence(0);
        win.getAccumulate(four, 4, MPI.INT, IntBuffer.wrap(fetched), 2, everyOther, next, 0, 4, MPI.INT, MPI.SUM);
        win.accumulate(four, 4, MPI.INT, next, 4, 2, everyOther, MPI.SUM);
        win.free();
        assertThat(got).containsExactly(1, 0, 2, 0, 3, 4, 0, 0, 0, 0);
        assertThat(fetched).isEqualTo(got);
        assertThat(memory).containsExactly(6, 8, 10, 12, 10, 0, 12, 0, 14, 16, 0, 0, 0, 0);
    }

    static void complexNumbersAreMultiplied() throws MPIException {
        double[] product = {1, 0};
        Win win = new Win(DoubleBuffer.wrap(product), 2, 1, MPI.INFO_NULL, WORLD);
        DoubleBuffer factor = DoubleBuffer.wrap(new double[] {0, 2});
        win.fence(0);
        win.accumulate(factor, 1, MPI.DOUBLE_COMPLEX, 0, 0, 1, MPI.DOUBLE_COMPLEX, MPI.PROD);
        win.free();
        assertThat(new double[] {product[0] + 0.0, product[1]})
                .isEqualTo(WORLD.getRank() == 0 ? new double[] {0, -8} : new double[] {1, 0});
    }

    static void buffersThatAnAccessWouldMisreadAreRefused() throws MPIException {
        IntBuffer foreign = ByteBuffer.allocateDirect(8).asIntBuffer().put(0, 6);
        IntBuffer ints = MPI.newIntBuffer(2);
        DoubleBuffer doubles = MPI.newDoubleBuffer(1);
        IntBuffer memory = WORLD.getRank() == 1 ? ByteBuffer.allocateDirect(8).asIntBuffer() : MPI.newIntBuffer(2);
        Win win = new Win(memory, 2, 1, MPI.INFO_NULL, WORLD);
        win.setErrhandler(MPI.ERRORS_RETURN);
        win.fence(0);
        assertFails(MPI.ERR_TYPE, "holds DOUBLE", () -> win.put(doubles, 1, MPI.INT, 0, 0, 1, MPI.INT));
        assertFails(MPI.ERR_TYPE, "holds DOUBLE", () -> win.get(doubles, 1, MPI.INT, 0, 0, 1, MPI.INT));
        assertFails(MPI.ERR_TYPE, "holds DOUBLE", () -> win.fetchAndOp(ints, doubles, MPI.INT, 0, 0, MPI.SUM));
        assertFails(MPI.ERR_TYPE, "window of rank 0", () -> win.put(doubles, 1, MPI.DOUBLE, 0, 0, 1, MPI.DOUBLE));
        assertFails(MPI.ERR_BUFFER, "byte order", () -> win.accumulate(foreign, 1, MPI.INT, 0, 0, 1, MPI.INT, MPI.SUM));
        assertFails(
                MPI.ERR_BUFFER, "window of rank 1", () -> win.accumulate(ints, 1, MPI.INT, 1, 0, 1, MPI.INT, MPI.SUM));
        assertFails(
                MPI.ERR_BUFFER, "byte order", () -> win.accumulate(foreign, 1, MPI.INT, 0, 0, 1, MPI.INT, MPI.BXOR));
        assertFails(
                MPI.ERR_BUFFER, "window of rank 1", () -> win.accumulate(ints, 1, MPI.INT, 1, 0, 1, MPI.INT, MPI.BOR));
        assertFails(
                MPI.ERR_BUFFER,
                "window of rank 1",
                () -> win.accumulate(ints, 4, MPI.BYTE, 1, 0, 4, MPI.BYTE, MPI.BOR));
        win.accumulate(foreign, 1, MPI.INT, 1, 0, 1, MPI.INT, MPI.REPLACE);
        win.free();
        assertThat(memory.get(0)).isEqualTo(WORLD.getRank() == 1 ? 6 : 0);
    }

    static void misuseOfAWindowIsNamed() throws MPIException {
        IntBuffer two = MPI.newIntBuffer(2);
        Win win = new Win(MPI.newIntBuffer(2), 100, 1, MPI.INFO_NULL, WORLD);
        win.setErrhandler(MPI.ERRORS_RETURN);
        assertFails(MPI.ERR_RMA_SYNC, "epoch", () -> win.put(two, 1, MPI.INT, 0, 0, 1, MPI.INT));
        win.fence(0);
        assertThatThrownBy(() -> win.put(two, 1, MPI.INT, 0, 2, 1, MPI.INT))
                .hasMessageContainingAll("MPI_ERR_RMA_RANGE", "does not fit");
        assertFails(MPI.ERR_TRUNCATE, "target", () -> win.put(two, 2, MPI.INT, 0, 0, 1, MPI.INT));
        win.free();
        assertFails(MPI.ERR_WIN, "freed", () -> win.fence(0));
    }
}
