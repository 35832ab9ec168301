package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.SIZE;
import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.MpiBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.List;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import mpi.Op;
import mpi.Status;
import mpi.UserFunction;

/** Which buffers and datatypes go together. */
final class TypeScenarios {
    private TypeScenarios() {}

    static void aBufferOfAnotherTypeIsRefused() {
        Datatype floats = Datatype.createVector(2, 1, 2, MPI.FLOAT);
        for (Object buffer :
                List.of(new double[9], new int[9], new boolean[99], MPI.newLongBuffer(9), MpiBuffer.of(new int[9]))) {
            // The same bytes under a valid type must not be mistaken for this call's.
            copy(buffer, 4, MPI.BYTE, new byte[4], 4, MPI.BYTE);
            assertFails(MPI.ERR_TYPE, "made of FLOAT", () -> WORLD.send(buffer, 1, floats, 0, 0));
            assertFails(MPI.ERR_TYPE, "made of FLOAT", () -> WORLD.iRecv(buffer, 1, floats, 0, 0));
            assertFails(MPI.ERR_TYPE, "made of FLOAT", () -> WORLD.bcast(buffer, 1, MPI.FLOAT, 0));
            assertFails(MPI.ERR_TYPE, "made of FLOAT", () -> WORLD.allReduce(buffer, 2, MPI.FLOAT, MPI.SUM));
            assertFails(MPI.ERR_TYPE, "made of FLOAT", () -> WORLD.pack(buffer, 1, floats, new byte[8], 0));
        }
        assertFails(MPI.ERR_TYPE, "made of FLOAT", () -> WORLD.send(new double[1], 1, MPI.FLOAT, 0, 0));
        assertFails(MPI.ERR_TYPE, "made of DOUBLE", () -> WORLD.recv(new long[1], 1, MPI.DOUBLE, 0, 0));
        assertFails(MPI.ERR_TYPE, "BOOLEAN", () -> WORLD.bcast(new int[1], 1, MPI.BOOLEAN, 0));
        assertFails(MPI.ERR_TYPE, "DOUBLE_INT", () -> WORLD.allReduce(new int[4], 1, MPI.DOUBLE_INT, MPI.MAXLOC));
        assertFails(MPI.ERR_TYPE, "each of their bytes", () -> WORLD.allReduce(new int[1], 4, MPI.BYTE, MPI.SUM));
    }

    static void bytesPairsAndMixturesSuitOtherArrays() {
        double[] in = new double[1];
        byte[] raw = new byte[8];
        copy(new double[] {1.5}, 8, MPI.BYTE, raw, 1, MPI.DOUBLE);
        copy(raw, 1, MPI.DOUBLE, in, 8, MPI.PACKED);
        assertThat(in).containsExactly(1.5);

        Datatype mixed = Datatype.createStruct(new int[] {1, 1}, new int[] {0, 4}, new Datatype[] {MPI.INT, MPI.FLOAT});
        int[] fields = new int[2];
        copy(new int[] {1, 2}, 1, mixed, fields, 1, mixed);
        assertThat(fields).containsExactly(1, 2);

        long[] best = {WORLD.getRank(), WORLD.getRank()};
        WORLD.allReduce(best, 1, MPI.LONG_INT, MPI.MAXLOC);
        assertThat(best).containsExactly(SIZE - 1, SIZE - 1);

        float[] complex = {1, 2};
        WORLD.allReduce(complex, 1, MPI.FLOAT_COMPLEX, MPI.SUM);
        assertThat(complex).containsExactly(SIZE, 2 * SIZE);

        boolean[] any = {WORLD.getRank() == 1};
        WORLD.allReduce(any, 1, MPI.BOOLEAN, MPI.LOR);
        assertThat(any).containsExactly(true);
    }

    static void anIntArrayPassesForAnotherTypeOnlyWithZeros() {
        Intracomm self = MPI.COMM_SELF;
        int[] in = {7, 7, 7};
        self.send(new int[] {0, 0, 1}, 1, MPI.DOUBLE, 0, 0);
        assertThat(self.recv(in, 9, MPI.DOUBLE, 0, 0).getCount(MPI.DOUBLE)).isEqualTo(1);
        assertThat(in).containsExactly(0, 0, 7);

        assertFails(MPI.ERR_TYPE, "made of DOUBLE", () -> self.send(new int[] {0, 2}, 1, MPI.DOUBLE, 0, 0));
        assertFails(MPI.ERR_TYPE, "made of CHAR", () -> self.iSend(new int[1], 1, MPI.CHAR, 0, 0));
        assertFails(MPI.ERR_TYPE, "made of FLOAT", () -> self.iRecv(in, 1, MPI.FLOAT, 0, 0));
        self.send(new float[] {2}, 1, MPI.FLOAT, 0, 0);
        assertFails(MPI.ERR_TYPE, "made of FLOAT", () -> self.recv(in, 1, MPI.FLOAT, 0, 0));
    }

    static void aReductionNeedsNativeByteOrder() {
        ByteBuffer bytes = MPI.newByteBuffer(8).putDouble(0, 1.5);
        WORLD.allReduce(bytes, 1, MPI.DOUBLE, MPI.SUM);
        assertThat(bytes.getDouble(0)).isEqualTo(1.5 * SIZE);
        bytes.order(ByteOrder.BIG_ENDIAN);
        assertFails(MPI.ERR_BUFFER, "byte order", () -> WORLD.allReduce(bytes, 1, MPI.DOUBLE, MPI.SUM));
        assertFails(
                MPI.ERR_BUFFER,
                "byte order",
                () -> WORLD.iScan(bytes.asDoubleBuffer(), new double[1], 1, MPI.DOUBLE, MPI.MAX));
    }

    static void onlySingleBytesAreReducedInAnyByteOrder() {
        ByteBuffer bytes = ByteBuffer.allocateDirect(4);
        IntBuffer flags = bytes.asIntBuffer();
        for (Op op : List.of(MPI.BAND, MPI.BOR, MPI.BXOR)) {
            assertFails(MPI.ERR_BUFFER, "byte order", () -> WORLD.allReduce(bytes, 1, MPI.INT, op));
            assertFails(MPI.ERR_BUFFER, "byte order", () -> WORLD.allReduce(flags, 1, MPI.INT, op));
            assertFails(MPI.ERR_BUFFER, "byte order", () -> WORLD.allReduce(flags, 4, MPI.BYTE, op));
        }
        int[] bits = {1 << WORLD.getRank()};
        WORLD.allReduce(bits, 4, MPI.BYTE, MPI.BOR);
        assertThat(bits).containsExactly(0b111);

        ByteBuffer one = ByteBuffer.wrap(new byte[] {1});
        WORLD.allReduce(one, 1, MPI.BYTE, MPI.SUM);
        assertThat(one.get(0)).isEqualTo((byte) SIZE);
    }

    static void aReductionLeavesThePaddingOfPairsAlone() {
        int rank = WORLD.getRank();
        ByteBuffer pairs = MPI.newByteBuffer(16 + 12);
        pairs.putDouble(0, rank)
                .putInt(8, rank)
                .putInt(12, 100 + rank)
                .putDouble(16, -rank)
                .putInt(24, rank);
        WORLD.iAllReduce(pairs, 2, MPI.DOUBLE_INT, MPI.MAXLOC).waitFor();
        assertThat(new double[] {pairs.getDouble(0), pairs.getInt(8), pairs.getInt(12), pairs.getInt(24)})
                .containsExactly(SIZE - 1, SIZE - 1, 100 + rank, 0);
    }

    static void deepNestingIsRefusedUnlessTheBytesStayInOneRun() {
        assertFails(MPI.ERR_TYPE, "nested", () -> nest(30_000, 8));
        Datatype dense = nest(30_000, 4);
        Status status = copy(new int[2], 2, MPI.INT, new int[30_001], 1, dense);
        assertThat(status.getElements(dense)).isEqualTo(2);
    }

    static void aReductionOfATypeWithoutValuesDoesNothing() {
        int[] out = {7};
        WORLD.allReduce(new int[1], out, 1, Datatype.createContiguous(0, MPI.INT), new Op(new UserFunction() {}, true));
        assertThat(out).containsExactly(7);
    }

    static void aMessageMayEndInsideAnElement() {
        Datatype everyOther = Datatype.createVector(3, 1, 2, MPI.INT);
        int[] in = new int[6];
        Status status = copy(new int[] {1, 2, 3, 4}, 4, MPI.INT, in, 2, everyOther);
        assertThat(in).containsExactly(1, 0, 2, 0, 3, 4);
        assertThat(status.getElements(everyOther)).isEqualTo(4);
        assertThat(status.getCount(everyOther)).isEqualTo(MPI.UNDEFINED);
        assertFails(MPI.ERR_TRUNCATE, "room", () -> copy(new int[5], 5, MPI.INT, in, 2, everyOther));

        int[] shortOfOne = new int[4];
        copy(new int[] {1, 2}, 2, MPI.INT, shortOfOne, 1, everyOther);
        assertThat(shortOfOne).containsExactly(1, 0, 2, 0);
    }

    static void aBroadcastMayEndInsideAnElement() {
        int[] values = WORLD.getRank() == 0 ? new int[] {1, 2, 3, 4, 5, 6, 7} : new int[12];
        if (WORLD.getRank() == 0) {
            WORLD.bcast(values, 7, MPI.INT, 0);
        } else {
            WORLD.bcast(values, 4, Datatype.createVector(2, 1, 2, MPI.INT), 0);
            assertThat(values).containsExactly(1, 0, 2, 3, 0, 4, 5, 0, 6, 7, 0, 0);
        }
    }

    /** Adds one int at a time, each so many bytes after the last. */
    private static Datatype nest(int depth, int stride) {
        Datatype type = MPI.INT;
        for (int level = 1; level <= depth; level++) {
            type = Datatype.createStruct(
                    new int[] {1, 1}, new int[] {0, stride * level}, new Datatype[] {type, MPI.INT});
        }
        return type;
    }

    private static Status copy(Object out, int outCount, Datatype outType, Object in, int inCount, Datatype inType) {
        return MPI.COMM_SELF.sendRecv(out, outCount, outType, 0, 0, in, inCount, inType, 0, 0);
    }
}
