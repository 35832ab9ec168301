package io.jmpi.runtime.op;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jmpi.accelerator.ElementType;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ConvertTest {
    /** Every half, and a few again for an odd tail. */
    private static final int COUNT = (1 << 16) + 5;

    /** How the elements are converted. */
    enum Way {
        VECTORS,
        ARRAYS,
        ONE_BY_ONE
    }

    static Stream<Arguments> cases() {
        return Stream.of(ElementType.FLOAT16, ElementType.BFLOAT16)
                .flatMap(half -> Stream.of(
                        Arguments.of(half, Way.VECTORS, SegmentClass.NATIVE),
                        Arguments.of(half, Way.VECTORS, SegmentClass.BYTES),
                        Arguments.of(half, Way.ARRAYS, SegmentClass.SHORTS),
                        Arguments.of(half, Way.ONE_BY_ONE, SegmentClass.NATIVE)));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void widensEveryHalfExactly(ElementType half, Way way, SegmentClass memory) {
        MemorySegment halves = memory.allocate(1 + 2 * COUNT);
        MemorySegment floats = SegmentClass.NATIVE.allocate(3 + 4 * COUNT);
        for (int i = 0; i < COUNT; i++) {
            halves.set(JAVA_SHORT_UNALIGNED, 1 + 2L * i, (short) i);
        }
        switch (way) {
            case VECTORS, ARRAYS -> {
                long done =
                        way == Way.ARRAYS ? 0 : vectors(half, halves, floats).widen(halves, 1, floats, 3, COUNT);
                Kernels.widen(half, halves.asReadOnly(), 1 + 2 * done, floats, 3 + 4 * done, COUNT - done);
            }
            case ONE_BY_ONE ->
                IntStream.range(0, COUNT).forEach(i -> Kernels.widen(half, halves, 1 + 2L * i, floats, 3 + 4L * i, 1));
        }
        assertThat(IntStream.range(0, COUNT)
                        .filter(i -> Float.compare(floats.get(JAVA_FLOAT_UNALIGNED, 3 + 4L * i), value(half, i)) != 0))
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("cases")
    void narrowsToNearestEven(ElementType half, Way way, SegmentClass memory) {
        MemorySegment halves = memory.allocate(1 + 2 * COUNT);
        MemorySegment floats = SegmentClass.NATIVE.allocate(3 + 4 * COUNT);
        // The low bits put each bfloat16 on, just past, before, at and after the midpoint to its neighbour.
        for (int low : new int[] {0, 1, 0x7FFF, 0x8000, 0x8001}) {
            for (int i = 0; i < COUNT; i++) {
                floats.set(JAVA_FLOAT_UNALIGNED, 3 + 4L * i, Float.intBitsToFloat(i << 16 | low));
            }
            switch (way) {
                case VECTORS, ARRAYS -> {
                    long done = way == Way.ARRAYS
                            ? 0
                            : vectors(half, floats, halves).narrow(floats, 3, halves, 1, COUNT);
                    Kernels.narrow(half, floats, 3 + 4 * done, halves, 1 + 2 * done, COUNT - done);
                }
                case ONE_BY_ONE ->
                    IntStream.range(0, COUNT)
                            .forEach(i -> Kernels.narrow(half, floats, 3 + 4L * i, halves, 1 + 2L * i, 1));
            }
            assertThat(IntStream.range(0, COUNT).filter(i -> {
                        float actual = value(half, halves.get(JAVA_SHORT_UNALIGNED, 1 + 2L * i));
                        return Float.compare(actual, nearest(half, i, low)) != 0;
                    }))
                    .as("low bits %x", low)
                    .isEmpty();
        }
    }

    @Test
    void otherElementsAreRefused() {
        MemorySegment memory = SegmentClass.NATIVE.allocate(8);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Kernels.widen(ElementType.INT16, memory, 0, memory, 4, 1))
                .withMessage("INT16 is not a 16-bit float");
    }

    /** The best kernel that a long job can reach. FLOAT16 has none for the Vector API. */
    private static Converter vectors(ElementType half, MemorySegment source, MemorySegment target) {
        TieredKernel<Converter> kernel = BulkKernels.converter(half).kernelFor(source, target);
        return half == ElementType.FLOAT16
                ? kernel.best()
                : BulkKernels.converter(half).withVectors(kernel.spec);
    }

    private static float value(ElementType half, int bits) {
        return half == ElementType.FLOAT16 ? Float.float16ToFloat((short) bits) : Float.intBitsToFloat(bits << 16);
    }

    private static float nearest(ElementType half, int high, int low) {
        float exact = Float.intBitsToFloat(high << 16 | low);
        if (Float.isNaN(exact)) {
            return Float.NaN;
        }
        if (half == ElementType.FLOAT16) {
            return value(half, Float.floatToFloat16(exact));
        }
        return value(half, low > 0x8000 || (low == 0x8000 && high % 2 == 1) ? high + 1 : high);
    }
}
