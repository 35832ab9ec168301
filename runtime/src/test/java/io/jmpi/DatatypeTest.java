package io.jmpi;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.jmpi.btl.memory.Copier;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class DatatypeTest {
    /** A type of bytes beside MPI's definition of it: a plain list of displacements, and bounds. */
    private record Model(Datatype type, List<Long> places, long lower, long upper, boolean resized) {
        long extent() {
            return upper - lower;
        }

        /** Copies of this at those displacements in bytes. */
        Model at(Datatype derived, LongStream displacements) {
            return join(derived, displacements.mapToObj(this::shifted).toList());
        }

        Model shifted(long distance) {
            return new Model(
                    type,
                    places.stream().map(place -> place + distance).toList(),
                    lower + distance,
                    upper + distance,
                    resized);
        }

        static Model join(Datatype derived, List<Model> parts) {
            boolean resized = parts.stream().anyMatch(Model::resized);
            List<Model> bounding = parts.stream()
                    .filter(part -> resized ? part.resized : !part.places.isEmpty())
                    .toList();
            return new Model(
                    derived,
                    parts.stream().flatMap(part -> part.places.stream()).toList(),
                    bounding.stream().mapToLong(Model::lower).min().orElse(0),
                    bounding.stream().mapToLong(Model::upper).max().orElse(0),
                    resized);
        }
    }

    @Test
    void randomNestingsPickTheBytesThatMpiDefines() {
        Random random = new Random(4);
        byte[] memory = new byte[1 << 18];
        random.nextBytes(memory);
        int origin = memory.length / 2;
        for (int trial = 0; trial < 3_000; trial++) {
            Model model = randomType(random, 3);
            int count = random.nextInt(4);
            List<Long> places = model.at(model.type, LongStream.range(0, count).map(i -> i * model.extent())).places;
            byte[] expected = new byte[places.size()];
            IntStream.range(0, expected.length).forEach(i -> expected[i] = memory[(int) (origin + places.get(i))]);
            MpiBuffer view = MpiBuffer.of(memory).as(model.type, origin, count);
            int skipped = random.nextInt(expected.length + 1);
            int length = random.nextInt(expected.length - skipped + 1);
            byte[] part = new byte[length];

            Copier.copy(view.ref.memory, view.ref.offset + skipped, MpiBuffer.of(part).ref.memory, 0, length);

            assertThat(part).as("%s", model.type).isEqualTo(Arrays.copyOfRange(expected, skipped, skipped + length));
            assertThat(List.of(view.byteSize(), model.type.lowerBound(), model.type.extent()))
                    .as("%s", model.type)
                    .containsExactly((long) expected.length, model.lower, model.extent());
        }
    }

    @Test
    void aSubarrayIsABoxInRowMajorOrder() {
        Datatype box =
                Datatype.subarray(new long[] {2, 3, 4}, new long[] {2, 2, 2}, new long[] {0, 1, 2}, Datatype.INT);
        MpiBuffer boxes = MpiBuffer.of(IntStream.range(0, 48).toArray()).as(box);

        assertThat(boxes.count()).isEqualTo(2);
        assertThat(intsOf(boxes.slice(1, 1))).containsExactly(30, 31, 34, 35, 42, 43, 46, 47);
    }

    @Test
    void resizedColumnsTransposeAMatrixAsItIsScattered() {
        Datatype column = Datatype.vector(2, 1, 3, Datatype.INT).resized(0, Integer.BYTES);
        Mpi.runThreads(3, mpi -> {
            int[] own = new int[2];
            mpi.world().scatter(MpiBuffer.of(new int[] {0, 1, 2, 10, 11, 12}).as(column), MpiBuffer.of(own), 1);
            assertThat(own).containsExactly(mpi.world().rank(), 10 + mpi.world().rank());
        });
    }

    @Test
    void aMemoryLayoutTravelsWithoutItsPaddingAndAFunctionSeesItWithIt() {
        StructLayout particle = MemoryLayout.structLayout(
                        JAVA_INT, MemoryLayout.paddingLayout(4), MemoryLayout.sequenceLayout(2, JAVA_DOUBLE))
                .withName("particle");
        Datatype type = Datatype.of(particle);
        Op merge = Op.commutative((left, right, count, given) -> {
            assertThat(given).isSameAs(type);
            for (long at = 0; at < count * 24; at += 24) {
                right.set(JAVA_INT, at, left.get(JAVA_INT, at) + right.get(JAVA_INT, at));
                right.set(
                        JAVA_DOUBLE,
                        at + 16,
                        Math.max(left.get(JAVA_DOUBLE, at + 16), right.get(JAVA_DOUBLE, at + 16)));
            }
        });
        assertThat(List.of(type.byteSize(), type.extent())).containsExactly(20L, 24L);
        assertThat(Datatype.struct(new long[] {1, 1}, new long[] {0, 8}, Datatype.DOUBLE, Datatype.BYTE)
                        .extent())
                .isEqualTo(16);
        Mpi.runThreads(3, mpi -> {
            int rank = mpi.world().rank();
            try (MpiBuffer particles = mpi.allocate(type, 30_011)) {
                particles.segment().elements(particle).forEach(each -> {
                    each.set(JAVA_INT, 0, 1 << rank);
                    each.set(JAVA_INT, 4, rank);
                    each.set(JAVA_DOUBLE, 16, rank);
                });
                mpi.world().allReduce(particles, merge);
                assertThat(particles
                                .segment()
                                .elements(particle)
                                .map(each -> each.get(JAVA_INT, 0) + " " + each.get(JAVA_INT, 4) + " "
                                        + each.get(JAVA_DOUBLE, 16))
                                .distinct())
                        .containsExactly("7 " + rank + " 2.0");
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> mpi.world().allReduce(particles, Op.SUM))
                        .withMessageContaining("layout particle: it mixes types");
            }
        });
    }

    @Test
    void packedBytesUnpackInOrder() {
        MpiBuffer packed = MpiBuffer.of(new byte[16]);
        MpiBuffer odd = MpiBuffer.of(new int[] {1, 2, 3, 4}).as(Datatype.vector(2, 1, 2, Datatype.INT));
        assertThat(MpiBuffer.of(new double[] {0.5}).packInto(packed, odd.packInto(packed, 0)))
                .isEqualTo(16);
        int[] ints = new int[4];
        double[] half = new double[1];

        long position = MpiBuffer.of(ints)
                .as(Datatype.indexed(new long[] {1, 1}, new long[] {3, 0}, Datatype.INT))
                .unpackFrom(packed, 0);
        MpiBuffer.of(half).unpackFrom(packed, position);

        assertThat(ints).containsExactly(3, 0, 0, 1);
        assertThat(half).containsExactly(0.5);
        assertThatIndexOutOfBoundsException().isThrownBy(() -> odd.packInto(packed, 9));
    }

    @Test
    void typesThatCannotWorkAreRefused() {
        MpiBuffer ints = MpiBuffer.of(new int[10]);
        Datatype backwards = Datatype.vector(3, 1, -2, Datatype.INT);

        assertThatIndexOutOfBoundsException()
                .isThrownBy(() -> ints.as(backwards, 3, 1))
                .withMessageContaining("reach from -16 to 4");
        assertThatIndexOutOfBoundsException().isThrownBy(() -> ints.as(backwards, 10, 1));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> ints.slice(2, 8).as(backwards, 2, 1));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ints.as(Datatype.contiguous(2, Datatype.DOUBLE)))
                .withMessageContaining("4-byte elements");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Datatype.vector(1L << 40, 1, 1L << 40, Datatype.INT))
                .withMessageContaining("2^63");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Datatype.contiguous(-1, Datatype.INT))
                .withMessageContaining("give 0 or more");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Datatype.indexed(new long[2], new long[3], Datatype.INT))
                .withMessageContaining("2 block lengths but 3");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Datatype.subarray(new long[] {4}, new long[] {3}, new long[] {2}, Datatype.INT))
                .withMessageContaining("[3] at [2] of [4]");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Datatype.of(MemoryLayout.unionLayout(JAVA_INT)))
                .withMessageContaining("union");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Datatype.of(JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN)))
                .withMessageContaining("native byte order");
    }

    private static int[] intsOf(MpiBuffer buffer) {
        int[] values = new int[(int) buffer.byteSize() / Integer.BYTES];
        buffer.copyTo(MpiBuffer.of(values));
        return values;
    }

    private static Model randomType(Random random, int depth) {
        if (depth == 0) {
            return new Model(Datatype.BYTE, List.of(0L), 0, 1, false);
        }
        Model item = randomType(random, depth - 1);
        long extent = item.extent();
        int count = random.nextInt(4);
        int length = random.nextInt(4);
        int stride = random.nextInt(-4, 6);
        long[] lengths = random.longs(count, 0, 4).toArray();
        long[] starts = random.longs(count, -5, 9).toArray();
        return switch (random.nextInt(5)) {
            case 0 ->
                item.at(
                        Datatype.contiguous(count, item.type),
                        LongStream.range(0, count).map(i -> i * extent));
            case 1 ->
                item.at(
                        Datatype.vector(count, length, stride, item.type),
                        LongStream.range(0, (long) count * length)
                                .map(i -> (i / length * stride + i % length) * extent));
            case 2 ->
                item.at(
                        Datatype.indexed(lengths, starts, item.type),
                        LongStream.range(0, count)
                                .flatMap(i -> LongStream.range(0, lengths[(int) i])
                                        .map(j -> (starts[(int) i] + j) * extent)));
            case 3 -> new Model(item.type.resized(stride, length), item.places, stride, stride + length, true);
            default -> {
                Model other = randomType(random, depth - 1);
                yield Model.join(
                        Datatype.struct(new long[] {1, 1}, new long[] {stride, length}, item.type, other.type),
                        List.of(item.shifted(stride), other.shifted(length)));
            }
        };
    }

    @Test
    void aLayoutInAStructDoesNotDecideItsExtent() {
        Datatype pair = Datatype.of(MemoryLayout.sequenceLayout(2, ValueLayout.JAVA_INT));

        assertThat(Datatype.struct(new long[] {1, 1}, new long[] {0, 8}, pair, Datatype.INT)
                        .extent())
                .isEqualTo(12);
    }
}
