package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;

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

    private static short bfloat16(float exact) {
        return (short) (Float.floatToIntBits(exact) >>> 16);
    }
}
