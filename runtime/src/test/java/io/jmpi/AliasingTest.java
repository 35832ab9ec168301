package io.jmpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Two buffers of one collective that are different views of the same memory. */
class AliasingTest {
    private static final int COUNT = 100_000;

    @Test
    void typesThatWereMadeAlikeWorkInPlace() {
        Mpi.runThreads(2, mpi -> {
            int[] values = new int[8 * COUNT];
            Arrays.fill(values, mpi.world().rank());
            Supplier<MpiBuffer> view =
                    () -> MpiBuffer.of(values).as(Datatype.indexed(new long[] {1, 2}, new long[] {0, 2}, Datatype.INT));

            mpi.world().allToAll(view.get(), view.get());

            assertThat(values[0]).isZero();
            assertThat(values[4 * COUNT - 1]).isZero();
            assertThat(values[4 * COUNT]).isOne();
            assertThat(values[8 * COUNT - 1]).isOne();
            assertThat(view.get().datatype()).isEqualTo(view.get().datatype());
        });
    }

    @Test
    void otherViewsThatStartAtOneByteAreRefused() {
        Mpi.runThreads(2, mpi -> {
            MpiBuffer all = MpiBuffer.of(new int[8]);
            MpiBuffer evens = all.as(Datatype.INT.resized(0, 8));
            MpiBuffer pairs = all.as(Datatype.vector(2, 1, 2, Datatype.INT).resized(0, 16));

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> mpi.world().allToAll(evens, pairs))
                    .withMessageContaining("overlap");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> mpi.world().allGatherv(MpiBuffer.of(new int[4]), List.of(evens, evens)))
                    .withMessageContaining("overlaps");
        });
    }

    @Test
    void theInputMayBeAReadOnlyViewOfTheOutput() {
        Mpi.runThreads(2, mpi -> {
            MemorySegment value = Arena.ofAuto().allocateFrom(JAVA_INT, 21);

            mpi.world()
                    .allReduce(
                            MpiBuffer.of(value.asReadOnly(), Datatype.INT), MpiBuffer.of(value, Datatype.INT), Op.SUM);

            assertThat(value.get(JAVA_INT, 0)).isEqualTo(42);
        });
    }
}
