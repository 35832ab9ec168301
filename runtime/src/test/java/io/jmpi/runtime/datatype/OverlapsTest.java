package io.jmpi.runtime.datatype;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Compares the search for overlaps with marking every byte. */
class OverlapsTest {
    private static final int ORIGIN = 4096;

    @Test
    void randomLayoutsAgreeWithMarkingEveryByte() {
        Random random = new Random(15);
        int interleaved = 0;
        for (int round = 0; round < 30_000; round++) {
            Layout one = layout(random, 3);
            Layout other = layout(random, 3);
            Layout read = layout(random, 2);
            boolean shared = bytesOf(one).intersects(bytesOf(other));

            assertThat(Overlaps.within(one)).isEqualTo(bytesOf(one).cardinality() < one.size());
            assertThat(Overlaps.between(one, other)).isEqualTo(shared);
            if (!Overlaps.within(one) && !Overlaps.within(other)) {
                assertThat(Overlaps.among(List.of(read, read), List.of(one, other)))
                        .isEqualTo(shared
                                || bytesOf(read).intersects(bytesOf(one))
                                || bytesOf(read).intersects(bytesOf(other)));
            }
            interleaved += !shared && one.low() < other.high() && other.low() < one.high() ? 1 : 0;
        }
        assertThat(interleaved).isGreaterThan(1000);
    }

    @Test
    void columnsAreComparedWithoutVisitingTheirRows() {
        Layout column = new Layout.Run(0, 8).repeated(1L << 50, 16);

        assertThat(Overlaps.between(column, column.shifted(8))).isFalse();
        assertThat(Overlaps.between(column, column.shifted(16))).isTrue();
        assertThat(Overlaps.within(column.repeated(2, 8))).isFalse();
    }

    @Test
    void longIrregularLayoutsAreNotComparedPairByPair() {
        Layout evens = Layout.concatenate(IntStream.range(0, 300_000)
                .<Layout>mapToObj(i -> new Layout.Run(i * 7919L % 300_000 * 2, 1))
                .toList());

        assertThat(Overlaps.between(evens, evens.shifted(1))).isFalse();
        assertThat(Overlaps.between(evens, evens.shifted(599_998))).isTrue();
    }

    private static Layout layout(Random random, int depth) {
        return switch (depth == 0 ? 0 : random.nextInt(4)) {
            case 0 -> new Layout.Run(random.nextInt(-20, 20), random.nextInt(1, 4));
            case 1, 2 -> layout(random, depth - 1).repeated(random.nextInt(1, 6), 4L * random.nextInt(-5, 6));
            default ->
                Layout.concatenate(Stream.generate(() -> layout(random, depth - 1))
                                .limit(random.nextInt(1, 5))
                                .toList())
                        .shifted(random.nextInt(-9, 9));
        };
    }

    private static BitSet bytesOf(Layout layout) {
        BitSet bytes = new BitSet();
        layout.walk(ORIGIN, 0, layout.size(), 0, (at, _, length) -> bytes.set((int) at, (int) (at + length)));
        return bytes;
    }
}
