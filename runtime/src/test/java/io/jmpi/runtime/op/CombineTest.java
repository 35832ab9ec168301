package io.jmpi.runtime.op;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CombineTest {
    private static final int[] COUNTS = {
        0, 1, 15, 16, 17, 63, 64, 65, StagingArrays.LENGTH, 2 * StagingArrays.LENGTH + 3
    };

    private static final Map<KernelSpec, Combiner> VECTORS = new ConcurrentHashMap<>();

    private final Random random = new Random(1);

    static Stream<Arguments> definedPairs() {
        return Stream.of(ElementType.values())
                .filter(element -> !element.isHalf())
                .flatMap(element -> EnumSet.range(ReduceOp.SUM, ReduceOp.BXOR).stream()
                        .filter(operator -> operator.accepts(element))
                        .map(operator -> Arguments.of(operator, element)));
    }

    @ParameterizedTest
    @MethodSource("definedPairs")
    void matchesTheReference(ReduceOp operator, ElementType element) {
        for (int count : COUNTS) {
            check(operator, element, SegmentClass.NATIVE, SegmentClass.NATIVE, count);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anyMemoryHoldsAnyElement(SegmentClass memory) {
        for (ElementType element : new ElementType[] {ElementType.UINT8, ElementType.FLOAT32, ElementType.INT64}) {
            check(ReduceOp.MAX, element, memory, SegmentClass.NATIVE, 333);
            check(ReduceOp.MAX, element, SegmentClass.NATIVE, memory, 333);
            check(ReduceOp.MAX, element, memory, SegmentClass.FLOATS, 333);
        }
    }

    @Test
    void vectorsTakeOverInALongJobAndNoCallGoesWrongMeanwhile() {
        int count = 3 * TieredKernel.TRIAL_COUNT + 5;
        byte[] left = Reference.data(ElementType.FLOAT32, count, random);
        byte[] right = Reference.data(ElementType.FLOAT32, count, random);
        MemorySegment expected = MemorySegment.ofArray(Reference.canonical(
                ElementType.FLOAT32, Reference.combine(ReduceOp.PROD, ElementType.FLOAT32, left, right)));
        MemorySegment a = SegmentClass.NATIVE.holding(left, 0);
        MemorySegment b = SegmentClass.NATIVE.holding(right, 0);
        MemorySegment out = MemorySegment.ofArray(new float[count]);
        TieredKernel<Combiner> kernel =
                BulkKernels.combiner(ReduceOp.PROD, ElementType.FLOAT32).kernelFor(a, out);
        Combiner first = kernel.best();
        assertThat(first.getClass().getName()).contains("ArrayCombiner");

        var _ = kernel.candidateFor(TieredKernel.COUNT_BEFORE_VECTORS);
        while (kernel.best().equals(first) && !Thread.currentThread().isInterrupted()) {
            Kernels.combine(ReduceOp.PROD, ElementType.FLOAT32, a, 0, b, 0, out.fill((byte) 7), 0, count);
            assertThat(out.mismatch(expected)).isEqualTo(-1);
        }
        assertThat(kernel.best().getClass().getName()).contains("VectorCombiner");
    }

    @Test
    void vectorsThatStaySlowAreGivenUp() {
        KernelSpecializer<Combiner> specializer = BulkKernels.combiner(ReduceOp.SUM, ElementType.INT32);
        MemorySegment memory = MemorySegment.NULL;
        TieredKernel<Combiner> kernel = new TieredKernel<>(specializer, specializer.kernelFor(memory, memory).spec);
        Combiner candidate = null;
        while (candidate == null && !Thread.currentThread().isInterrupted()) {
            candidate = kernel.candidateFor(TieredKernel.COUNT_BEFORE_VECTORS);
        }

        kernel.endTrial(candidate, System.nanoTime() - 1_000_000);
        assertThat(kernel.candidateFor(TieredKernel.TRIAL_COUNT)).isSameAs(candidate);
        kernel.endTrial(candidate, System.nanoTime() - TieredKernel.MAX_TRIAL_NANOS);
        assertThat(kernel.candidateFor(TieredKernel.TRIAL_COUNT)).isNull();
        assertThat(kernel.best()).isNotSameAs(candidate);
    }

    @Test
    void threadsShareKernels() {
        IntStream.range(0, 64)
                .parallel()
                .forEach(i ->
                        check(ReduceOp.BXOR, ElementType.INT32, SegmentClass.values()[i % 8], SegmentClass.INTS, 5000));
    }

    @Test
    void outMayBeEitherOperand() {
        int count = 2 * StagingArrays.LENGTH + 3;
        byte[] left = Reference.data(ElementType.INT16, count, random);
        byte[] right = Reference.data(ElementType.INT16, count, random);
        for (Combiner combiner : implementations(ReduceOp.SUM, ElementType.INT16)) {
            for (boolean intoLeft : new boolean[] {true, false}) {
                MemorySegment a = SegmentClass.NATIVE.holding(left, 0);
                MemorySegment b = SegmentClass.NATIVE.holding(right, 0);
                MemorySegment out = intoLeft ? a : b;
                combiner.combine(a, 0, b, 0, out, 0, count);
                assertThat(out.toArray(JAVA_BYTE))
                        .isEqualTo(Reference.combine(ReduceOp.SUM, ElementType.INT16, left, right));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 256})
    void closedAndShortSegmentsAreRefused(int count) {
        MemorySegment open = SegmentClass.NATIVE.allocate(count);
        MemorySegment closed;
        try (Arena arena = Arena.ofShared()) {
            closed = arena.allocate(count);
        }
        for (Combiner sum : implementations(ReduceOp.SUM, ElementType.INT8)) {
            assertThatIllegalStateException().isThrownBy(() -> sum.combine(closed, 0, open, 0, open, 0, count));
            assertThatIllegalStateException().isThrownBy(() -> sum.combine(open, 0, open, 0, closed, 0, count));
            assertThatIndexOutOfBoundsException().isThrownBy(() -> sum.combine(open, 0, open, 0, open, 1, count));
        }
    }

    @Test
    void operatorsAcceptWhatMpiDefines() {
        assertThat(EnumSet.range(ReduceOp.SUM, ReduceOp.BXOR).stream()
                        .filter(operator -> operator.accepts(ElementType.BFLOAT16)))
                .containsExactly(ReduceOp.SUM, ReduceOp.PROD, ReduceOp.MIN, ReduceOp.MAX);
        assertThat(EnumSet.range(ReduceOp.SUM, ReduceOp.BXOR).stream()
                        .filter(operator -> operator.accepts(ElementType.BOOLEAN)))
                .containsExactly(ReduceOp.LAND, ReduceOp.LOR, ReduceOp.LXOR);
        assertThat(ReduceOp.values()).allMatch(operator -> operator.accepts(ElementType.UINT16));

        MemorySegment memory = SegmentClass.NATIVE.allocate(8);
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> Kernels.combine(ReduceOp.BOR, ElementType.FLOAT64, memory, 0, memory, 0, memory, 0, 1))
                .withMessage("BOR is not defined on FLOAT64");
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> Kernels.combine(ReduceOp.SUM, ElementType.FLOAT16, memory, 0, memory, 0, memory, 0, 1));
    }

    private void check(ReduceOp operator, ElementType element, SegmentClass source, SegmentClass target, int count) {
        byte[] left = Reference.data(element, count, random);
        byte[] right = Reference.data(element, count, random);
        byte[] expected = Reference.canonical(element, Reference.combine(operator, element, left, right));
        int end = 5 + expected.length;
        for (Combiner combiner : implementations(operator, element)) {
            MemorySegment out = target.allocate(end + 64).fill((byte) 7);
            combiner.combine(
                    source.holding(left, 3).asReadOnly(), 3, SegmentClass.NATIVE.holding(right, 1), 1, out, 5, count);

            byte[] actual = out.toArray(JAVA_BYTE);
            assertThat(Arrays.copyOfRange(actual, 5, end))
                    .as("%d elements from %s to %s", count, source, target)
                    .isEqualTo(expected);
            assertThat(Arrays.copyOfRange(actual, 0, 5)).containsOnly(7);
            assertThat(Arrays.copyOfRange(actual, end, actual.length)).containsOnly(7);
        }
    }

    /** The public entry, which starts with array loops, and the Vector API's kernel with that for its tail. */
    private static Combiner[] implementations(ReduceOp operator, ElementType element) {
        KernelSpecializer<Combiner> specializer = BulkKernels.combiner(operator, element);
        return new Combiner[] {
            (left, leftOffset, right, rightOffset, out, outOffset, count) -> {
                Kernels.combine(operator, element, left, leftOffset, right, rightOffset, out, outOffset, count);
                return count;
            },
            (left, leftOffset, right, rightOffset, out, outOffset, count) -> {
                long done = VECTORS.computeIfAbsent(specializer.kernelFor(left, out).spec, specializer::withVectors)
                        .combine(left, leftOffset, right, rightOffset, out, outOffset, count);
                long at = done * element.bytes();
                Kernels.combine(
                        operator,
                        element,
                        left,
                        leftOffset + at,
                        right,
                        rightOffset + at,
                        out,
                        outOffset + at,
                        count - done);
                return count;
            }
        };
    }
}
