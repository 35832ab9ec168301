package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Types and operators through allReduce, at a length for each algorithm. */
class ReductionTest {
    /** Summed in bfloat16, 256 + 1 stays 256. Summed in float, 263 is rounded once, to 264. */
    @ParameterizedTest
    @ValueSource(ints = {1, 100_003})
    void sixteenBitFloatsAreAccumulatedAsFloatsAndRoundedOnce(int count) {
        Mpi.runThreads(8, mpi -> {
            boolean big = mpi.world().rank() == 0;
            short[] values = new short[count];
            Arrays.fill(values, bfloat16(big ? 256 : 1));
            mpi.world().allReduce(MpiBuffer.of(values, Datatype.BFLOAT16), Op.SUM);
            assertThat(values).containsOnly(bfloat16(264));

            Arrays.fill(values, Float.floatToFloat16(big ? 2048 : 1));
            mpi.world().allReduce(MpiBuffer.of(values, Datatype.FLOAT16), Op.SUM);
            assertThat(values).containsOnly(Float.floatToFloat16(2056));
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 20_011})
    void eachOperatorDoesWhatItsNameSays(int count) {
        long[] operands = {12, -10, 6};
        Map<Op, Long> results = Map.of(
                Op.SUM, 8L, Op.PROD, -720L, Op.MIN, -10L, Op.MAX, 12L, Op.LAND, 1L, Op.LOR, 1L, Op.LXOR, 1L, Op.BAND,
                4L, Op.BOR, -2L, Op.BXOR, -4L);
        Mpi.runThreads(3, mpi -> {
            long[] in = new long[count];
            long[] out = new long[count];
            Arrays.fill(in, operands[mpi.world().rank()]);
            results.forEach((op, result) -> {
                mpi.world().allReduce(MpiBuffer.of(in), MpiBuffer.of(out), op);
                assertThat(out).as("%s", op).containsOnly(result);
            });
            mpi.world()
                    .allReduce(
                            MpiBuffer.of(in).as(Datatype.UINT64),
                            MpiBuffer.of(out).as(Datatype.UINT64),
                            Op.MAX);
            assertThat(out).containsOnly(-10);

            boolean[] flags = new boolean[count];
            flags[count - 1] = mpi.world().rank() == 1;
            mpi.world().allReduce(MpiBuffer.of(flags), Op.LOR);
            boolean[] expected = new boolean[count];
            expected[count - 1] = true;
            assertThat(flags).isEqualTo(expected);
        });
    }

    @Test
    void aJobOfOneGetsItsOwnElements() {
        Mpi.runThreads(1, mpi -> {
            double[] in = new double[300_007];
            double[] out = new double[in.length];
            Arrays.setAll(in, i -> i);
            mpi.world().allReduce(MpiBuffer.of(in), MpiBuffer.of(out), Op.PROD);
            assertThat(out).isEqualTo(in);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100_003})
    void averagesDivideByTheRanksThatWentIn(int count) {
        Mpi.runThreads(3, mpi -> {
            int rank = mpi.world().rank();
            double[] in = new double[count];
            double[] out = new double[count];
            short[] halves = new short[count];
            Arrays.fill(in, 6 << rank);
            Arrays.fill(halves, Float.floatToFloat16(20_000 + 16_000 * rank));

            mpi.world().allReduce(MpiBuffer.of(in), MpiBuffer.of(out), Op.AVG);
            assertThat(out).containsOnly(14);
            mpi.world().scan(MpiBuffer.of(in), MpiBuffer.of(out), Op.AVG);
            assertThat(out).containsOnly(new double[] {6, 9, 14}[rank]);
            mpi.world().exclusiveScan(MpiBuffer.of(in), MpiBuffer.of(out), Op.AVG);
            assertThat(out).containsOnly(new double[] {6, 6, 9}[rank]);
            // Their sum is beyond the largest float16.
            mpi.world().allReduce(MpiBuffer.of(halves, Datatype.FLOAT16), Op.AVG);
            assertThat(halves).containsOnly(Float.floatToFloat16(36_000));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> mpi.world().allReduce(MpiBuffer.of(new int[1]), Op.AVG))
                    .withMessageContaining("AVG is not defined on INT");
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 10_007})
    void pairsAndComplexNumbers(int count) {
        Mpi.runThreads(4, mpi -> {
            int rank = mpi.world().rank();
            double value = new double[] {5, -1, 5, -1}[rank];
            assertThat(reducePairs(mpi, count, value, 9 - rank, Datatype.DOUBLE_DOUBLE, Op.MINLOC))
                    .containsExactly(-1, 6);
            assertThat(reducePairs(mpi, count, value, rank, Datatype.DOUBLE_DOUBLE, Op.MAXLOC))
                    .containsExactly(5, 0);
            assertThat(reducePairs(mpi, count, rank == 2 ? Double.NaN : value, rank, Datatype.DOUBLE_DOUBLE, Op.MINLOC)[
                            1])
                    .isEqualTo(2);
            assertThat(reducePairs(mpi, count, rank, 1, Datatype.DOUBLE_COMPLEX, Op.SUM))
                    .containsExactly(6, 4);
            assertThat(reducePairs(mpi, count, rank + 1, 1, Datatype.DOUBLE_COMPLEX, Op.PROD))
                    .containsExactly(-10, 40);

            int[] floatAndIndex = {Float.floatToIntBits((float) value), rank};
            int[] shortAndIndex = {(int) value & 0xFFFF, rank};
            long[] longAndIndex = {(long) value << 40, rank};
            float[] complex = {rank + 1, 1};
            mpi.world().allReduce(MpiBuffer.of(floatAndIndex).as(Datatype.FLOAT_INT), Op.MINLOC);
            mpi.world().allReduce(MpiBuffer.of(shortAndIndex).as(Datatype.SHORT_INT), Op.MINLOC);
            mpi.world().allReduce(MpiBuffer.of(longAndIndex).as(Datatype.LONG_INT), Op.MAXLOC);
            mpi.world().allReduce(MpiBuffer.of(complex).as(Datatype.FLOAT_COMPLEX), Op.PROD);
            assertThat(floatAndIndex).containsExactly(Float.floatToIntBits(-1), 1);
            assertThat(shortAndIndex).containsExactly(0xFFFF, 1);
            assertThat(longAndIndex).containsExactly(5L << 40, 0);
            assertThat(complex).containsExactly(-10, 40);
        });
    }

    @Test
    void ranksWithDifferentNaNsGetTheSameOne() {
        Mpi.runThreads(2, mpi -> {
            for (int count : new int[] {1, 67}) {
                int[] bits = new int[count];
                Arrays.fill(bits, 0xFFC0_0001 + mpi.world().rank());
                mpi.world().allReduce(MpiBuffer.of(bits).as(Datatype.FLOAT), Op.SUM);
                assertThat(bits).containsOnly(Float.floatToIntBits(Float.NaN));
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFunctionThatThrowsOrCallsJmpiFailsTheCollective(boolean blocking) {
        Mpi.runThreads(2, mpi -> {
            Op calling = Op.commutative((_, _, _, _) -> mpi.world().send(MpiBuffer.of(new int[1]), 0, 0));
            MpiBuffer buffer = MpiBuffer.of(new int[1]);

            assertThatThrownBy(() -> {
                        if (blocking) {
                            mpi.world().allReduce(buffer, calling);
                        } else {
                            mpi.world().iallReduce(buffer, calling).await();
                        }
                    })
                    .isExactlyInstanceOf(MpiException.class)
                    .hasMessageContainingAll("its operator threw", "must not call jmpi");
        });
    }

    @Test
    void zerosOfEitherSignAreATieForMinlocAndMaxloc() {
        Mpi.runThreads(2, mpi -> {
            int rank = mpi.world().rank();
            for (Op op : new Op[] {Op.MINLOC, Op.MAXLOC}) {
                double[] pairs = {rank == 0 ? 0.0 : -0.0, rank, rank == 0 ? -0.0 : 0.0, rank};
                mpi.world().allReduce(MpiBuffer.of(pairs).as(Datatype.DOUBLE_DOUBLE), op);
                assertThat(new double[] {pairs[1], pairs[3]}).containsExactly(0, 0);
            }
        });
    }

    @Test
    void aTypeWithoutValuesIsReducedByDoingNothing() {
        Op failing = Op.nonCommutative((_, _, _, _) -> {
            throw new AssertionError("there is nothing to combine");
        });
        Mpi.runThreads(3, mpi -> {
            int[] untouched = {7};
            MpiBuffer empty = MpiBuffer.of(untouched).as(Datatype.contiguous(0, Datatype.INT), 0, 3);
            for (Op op : new Op[] {failing, Op.SUM, Op.MAXLOC}) {
                mpi.world().allReduce(empty, op);
                mpi.world().ireduce(empty, empty, op, 1).await();
                mpi.world().scan(empty, empty, op);
                mpi.world().reduceScatter(empty, empty.slice(0, 1), op);
                mpi.world().reduceScatter(empty, empty.slice(0, 1), new long[] {1, 1, 1}, op);
            }
            assertThat(untouched).containsExactly(7);
        });
    }

    private static double[] reducePairs(Mpi mpi, int count, double first, double second, Datatype type, Op op) {
        double[] pairs = new double[2 * count];
        Arrays.setAll(pairs, i -> i % 2 == 0 ? first : second);
        mpi.world().allReduce(MpiBuffer.of(pairs).as(type), op);
        assertThat(Arrays.equals(pairs, 2, pairs.length, pairs, 0, pairs.length - 2))
                .isTrue();
        return Arrays.copyOf(pairs, 2);
    }

    private static short bfloat16(float exact) {
        return (short) (Float.floatToIntBits(exact) >>> 16);
    }
}
