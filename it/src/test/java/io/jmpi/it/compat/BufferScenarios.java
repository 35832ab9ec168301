package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.List;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Status;
import mpi.Struct;

final class BufferScenarios {
    private BufferScenarios() {}

    static void noCallReachesBeyondItsBuffer() {
        assertFails(
                MPI.ERR_BUFFER,
                "to byte 12 of a buffer of 8",
                () -> copy(new int[2], 3, MPI.INT, new int[3], 3, MPI.INT));
        assertFails(MPI.ERR_BUFFER, "int[][]", () -> copy(new int[1][1], 1, MPI.INT, new int[1], 1, MPI.INT));
        assertFails(MPI.ERR_BUFFER, "null", () -> copy(null, 1, MPI.INT, new int[1], 1, MPI.INT));
        assertFails(MPI.ERR_TRUNCATE, "room", () -> copy(new int[3], 3, MPI.INT, MPI.newIntBuffer(2), 100, MPI.INT));
        assertFails(MPI.ERR_TRUNCATE, "packSize", () -> WORLD.pack(new int[2], 2, MPI.INT, new byte[8], 1));
    }

    static void aReceiveMayOverstateItsBuffer() throws MPIException {
        int[] in = new int[2];
        assertThat(copy(new int[] {1, 2}, 2, MPI.INT, in, 100, MPI.INT).getCount(MPI.INT))
                .isEqualTo(2);
        assertThat(in).containsExactly(1, 2);
    }

    static void nioBuffersCountFromTheirStartInAnyOrder() throws MPIException {
        ByteBuffer out = ByteBuffer.allocateDirect(8).putInt(1).putInt(2).limit(4);
        ByteBuffer in = ByteBuffer.allocate(8).position(6);
        copy(out, 2, MPI.INT, in, 2, MPI.INT);
        assertThat(in.getLong(0)).isEqualTo(1L << 32 | 2);
        assertThat(in.position()).isEqualTo(6);
    }

    static void negativeStridesReachInFrontOfASlice() throws MPIException {
        Datatype backwards = Datatype.createVector(3, 1, -1, MPI.INT);
        int[] values = {1, 2, 3};
        for (IntBuffer buffer :
                List.of(IntBuffer.wrap(values), MPI.newIntBuffer(3).put(values))) {
            int[] in = new int[3];
            copy(MPI.slice(buffer, 2), 1, backwards, in, 3, MPI.INT);
            assertThat(in).containsExactly(3, 2, 1);
            assertFails(MPI.ERR_BUFFER, "from byte -8", () -> copy(MPI.slice(buffer, 1), 1, backwards, in, 3, MPI.INT));
        }
    }

    static void sizesAreInElementsOfTheArray() throws MPIException {
        Datatype type = Datatype.createResized(
                Datatype.createHIndexed(new int[] {1, 2}, new int[] {8, 32}, MPI.DOUBLE), -8, 72);
        assertThat(new int[] {type.getSize(), type.getLb(), type.getExtent(), type.getTrueLb(), type.getTrueExtent()})
                .containsExactly(3, -1, 9, 1, 5);
        assertThat(new int[] {MPI.DOUBLE_INT.getSize(), MPI.DOUBLE_INT.getExtent(), MPI.FLOAT_COMPLEX.getExtent()})
                .containsExactly(12, 16, 2);
        type.free();
        assertFails(MPI.ERR_TYPE, "freed", type::getSize);
        assertFails(MPI.ERR_TYPE, "predefined", MPI.INT::free);
    }

    static void structsTravelWithoutTheirGaps() throws MPIException {
        Particle particle = new Particle();
        byte[] out = new byte[2 * particle.getExtent()];
        particle.<Particle.Fields>getData(out, 1).set(7, 2.5);
        ByteBuffer in = MPI.newByteBuffer(out.length);
        Status status = copy(out, 2, particle.getType(), in, 2, particle.getType());
        assertThat(particle.<Particle.Fields>getData(in, 1).sum()).isEqualTo(9.5);
        assertThat(new int[] {particle.getExtent(), status.getCount(MPI.BYTE), status.getElements(particle.getType())})
                .containsExactly(24, 36, 6);
        status.setElements(particle.getType(), 5);
        assertThat(new int[] {status.getCount(MPI.BYTE), status.getCount(particle.getType())})
                .containsExactly(28, MPI.UNDEFINED);
    }

    static void packedDataIsReceivedAsItsTypes() throws MPIException {
        byte[] packed = new byte[WORLD.packSize(3, MPI.INT)];
        int position = WORLD.pack(new int[] {1, 0, 2}, 1, Datatype.createVector(2, 1, 2, MPI.INT), packed, 0);
        position = WORLD.pack(new int[] {3}, 1, MPI.INT, packed, position);
        int[] in = new int[3];
        copy(packed, position, MPI.PACKED, in, 3, MPI.INT);
        assertThat(in).containsExactly(1, 2, 3);
    }

    private static Status copy(Object out, int outCount, Datatype outType, Object in, int inCount, Datatype inType)
            throws MPIException {
        return MPI.COMM_SELF.sendRecv(out, outCount, outType, 0, 0, in, inCount, inType, 0, 0);
    }

    private static final class Particle extends Struct {
        private final int id = addShort();
        private final int position = setOffset(8).addDouble(2);

        @Override
        protected Data newData() {
            return new Fields();
        }

        final class Fields extends Data {
            void set(int number, double y) {
                putShort(id, (short) number);
                putDouble(position, 1, y);
            }

            double sum() {
                return getShort(id) + getDouble(position, 1);
            }
        }
    }
}
