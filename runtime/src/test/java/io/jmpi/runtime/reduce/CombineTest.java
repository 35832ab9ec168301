package io.jmpi.runtime.reduce;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CombineTest {
    private static final int[] COUNTS = {0, 1, 15, 16, 17, 63, 64, 65, Staging.LENGTH, 2 * Staging.LENGTH + 3};
    private static final BulkKernels ARRAYS = new BulkKernels(false);

    private final Random random = new Random(1);

    static Stream<Arguments> definedPairs() {
        return Stream.of(Element.values())
                .filter(element -> !element.isHalf())
                .flatMap(element -> Stream.of(Operator.values())
                        .filter(operator -> operator.accepts(element))
                        .map(operator -> Arguments.of(operator, element)));
    }

    @ParameterizedTest
    @MethodSource("definedPairs")
    void matchesTheReference(Operator operator, Element element) {
        for (int count : COUNTS) {
            check(operator, element, Memory.NATIVE, Memory.NATIVE, count);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anyMemoryHoldsAnyElement(Memory memory) {
        for (Element element : new Element[] {Element.UINT8, Element.FLOAT32, Element.INT64}) {
            check(Operator.MAX, element, memory, Memory.NATIVE, 333);
            check(Operator.MAX, element, Memory.NATIVE, memory, 333);
            check(Operator.MAX, element, memory, Memory.FLOATS, 333);
        }
    }

    @Test
    void threadsShareKernels() {
        IntStream.range(0, 64)
                .parallel()
                .forEach(i -> check(Operator.BXOR, Element.INT32, Memory.values()[i % 8], Memory.INTS, 5000));
    }

    @Test
    void outMayBeEitherOperand() {
        int count = 2 * Staging.LENGTH + 3;
        byte[] left = Reference.data(Element.INT16, count, random);
        byte[] right = Reference.data(Element.INT16, count, random);
        for (Combiner combiner : implementations(Operator.SUM, Element.INT16)) {
            for (boolean intoLeft : new boolean[] {true, false}) {
                MemorySegment a = Memory.NATIVE.holding(left, 0);
                MemorySegment b = Memory.NATIVE.holding(right, 0);
                MemorySegment out = intoLeft ? a : b;
                combiner.combine(a, 0, b, 0, out, 0, count);
                assertThat(out.toArray(JAVA_BYTE))
                        .isEqualTo(Reference.combine(Operator.SUM, Element.INT16, left, right));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 256})
    void closedAndShortSegmentsAreRefused(int count) {
        MemorySegment open = Memory.NATIVE.allocate(count);
        MemorySegment closed;
        try (Arena arena = Arena.ofShared()) {
            closed = arena.allocate(count);
        }
        for (Combiner sum : implementations(Operator.SUM, Element.INT8)) {
            assertThatIllegalStateException().isThrownBy(() -> sum.combine(closed, 0, open, 0, open, 0, count));
            assertThatIllegalStateException().isThrownBy(() -> sum.combine(open, 0, open, 0, closed, 0, count));
            assertThatIndexOutOfBoundsException().isThrownBy(() -> sum.combine(open, 0, open, 0, open, 1, count));
        }
    }

    @Test
    void operatorsAcceptWhatMpiDefines() {
        assertThat(Stream.of(Operator.values()).filter(operator -> operator.accepts(Element.BFLOAT16)))
                .containsExactly(Operator.SUM, Operator.PROD, Operator.MIN, Operator.MAX);
        assertThat(Stream.of(Operator.values()).filter(operator -> operator.accepts(Element.BOOLEAN)))
                .containsExactly(Operator.LAND, Operator.LOR, Operator.LXOR);
        assertThat(Operator.values()).allMatch(operator -> operator.accepts(Element.UINT16));

        MemorySegment memory = Memory.NATIVE.allocate(8);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Kernels.combine(Operator.BOR, Element.FLOAT64, memory, 0, memory, 0, memory, 0, 1))
                .withMessage("BOR is not defined on FLOAT64");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Kernels.combine(Operator.SUM, Element.FLOAT16, memory, 0, memory, 0, memory, 0, 1));
    }

    private void check(Operator operator, Element element, Memory source, Memory target, int count) {
        byte[] left = Reference.data(element, count, random);
        byte[] right = Reference.data(element, count, random);
        byte[] expected = Reference.canonical(element, Reference.combine(operator, element, left, right));
        int end = 5 + expected.length;
        for (Combiner combiner : implementations(operator, element)) {
            MemorySegment out = target.allocate(end + 64).fill((byte) 7);
            combiner.combine(
                    source.holding(left, 3).asReadOnly(), 3, Memory.NATIVE.holding(right, 1), 1, out, 5, count);

            byte[] actual = out.toArray(JAVA_BYTE);
            assertThat(Arrays.copyOfRange(actual, 5, end))
                    .as("%d elements from %s to %s", count, source, target)
                    .isEqualTo(expected);
            assertThat(Arrays.copyOfRange(actual, 0, 5)).containsOnly(7);
            assertThat(Arrays.copyOfRange(actual, end, actual.length)).containsOnly(7);
        }
    }

    /** The public entry, which has the Vector API here, and the array loops that other JVMs get. */
    private static Combiner[] implementations(Operator operator, Element element) {
        return new Combiner[] {
            (left, leftOffset, right, rightOffset, out, outOffset, count) -> {
                Kernels.combine(operator, element, left, leftOffset, right, rightOffset, out, outOffset, count);
                return count;
            },
            (left, leftOffset, right, rightOffset, out, outOffset, count) -> ARRAYS.combiner(operator, element)
                    .copyFor(left, out)
                    .combine(left, leftOffset, right, rightOffset, out, outOffset, count)
        };
    }
}
