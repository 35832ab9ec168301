package io.jmpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.lang.foreign.MemoryLayout;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Nesting has a limit, and below it costs only as much as the calls that made the type. */
class NestedDatatypeTest {
    private static final int LIMIT = 1000;

    @Test
    void aTypeAtTheLimitWorksAndADeeperOneIsRefused() {
        Datatype deepest = fieldByField(LIMIT);
        Mpi.runThreads(2, mpi -> {
            int[] values = IntStream.rangeClosed(0, 2 * LIMIT + 1).toArray();
            MpiBuffer all = MpiBuffer.of(values);
            mpi.world().allReduce(all.as(deepest, 0, 1), all.as(fieldByField(LIMIT), 1, 1), Op.SUM);
            assertThat(values[2 * LIMIT + 1]).isEqualTo(4 * LIMIT);
        });

        assertThat(deepest).isEqualTo(fieldByField(LIMIT)).isNotEqualTo(fieldByField(LIMIT - 1));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> fieldByField(LIMIT + 1))
                .withMessageContaining("nested more than 1000 levels");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Datatype.vector(2, 1, 2, deepest))
                .withMessageContaining("nested more than 1000 levels");
    }

    @Test
    void aMemoryLayoutHasTheSameLimit() {
        assertThat(Datatype.of(wrapped(LIMIT)).byteSize()).isEqualTo(4);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Datatype.of(wrapped(30_000)))
                .withMessageContaining("nested more than 1000 levels");
    }

    @Test
    void namesDoNotGrowWithTheNesting() {
        Datatype type = Datatype.INT;
        for (int level = 0; level < 5000; level++) {
            type = Datatype.contiguous(1, type).resized(0, 4);
        }
        assertThat(type.toString()).hasSizeLessThan(300);
    }

    @Test
    void aTypeThatIsUsedTwiceAtEachLevelIsReadOnce() {
        MemoryLayout layout = MemoryLayout.structLayout(JAVA_INT, MemoryLayout.paddingLayout(4));
        for (int level = 0; level < 50; level++) {
            layout = MemoryLayout.structLayout(layout, layout);
        }
        Datatype type = Datatype.of(layout);

        assertThat(type.byteSize()).isEqualTo(4L << 50);
        assertThat(type).isEqualTo(Datatype.of(layout));
    }

    private static Datatype fieldByField(int levels) {
        Datatype type = Datatype.INT;
        for (long i = 1; i <= levels; i++) {
            type = Datatype.struct(new long[] {1, 1}, new long[] {0, 8 * i}, type, Datatype.INT);
        }
        return type;
    }

    private static MemoryLayout wrapped(int levels) {
        MemoryLayout layout = JAVA_INT;
        for (int level = 0; level < levels; level++) {
            layout = MemoryLayout.structLayout(layout);
        }
        return layout;
    }
}
