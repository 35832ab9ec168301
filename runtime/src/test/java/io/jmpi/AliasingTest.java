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

    @Test
    void viewsWithGapsThatShareALaterByteAreRefused() {
        Mpi.runThreads(2, mpi -> {
            MpiBuffer matrix = MpiBuffer.of(new long[20]);
            Datatype column = Datatype.vector(8, 1, 2, Datatype.LONG);
            MpiBuffer in = matrix.as(column, 0, 1);
            MpiBuffer oneRowDown = matrix.as(column, 2, 1);

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> mpi.world().allReduce(in, oneRowDown, Op.SUM))
                    .withMessageContaining("overlap");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> mpi.world().allGatherv(MpiBuffer.of(new long[8]), List.of(in, oneRowDown)))
                    .withMessageContaining("overlap");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> mpi.world().sendRecv(in, 0, 0, oneRowDown, 0, 0))
                    .withMessageContaining("overlap");
        });
    }

    @Test
    void interleavedViewsThatShareNoByteWork() {
        Mpi.runThreads(2, mpi -> {
            long[] values = {1, 0, 2, 0, 3, 0};
            Datatype column = Datatype.vector(3, 1, 2, Datatype.LONG);
            List<MpiBuffer> columns = List.of(
                    MpiBuffer.of(values).as(column, 0, 1), MpiBuffer.of(values).as(column, 1, 1));

            mpi.world().allReduce(columns.get(0), columns.get(1), Op.SUM);
            assertThat(values).containsExactly(1, 2, 2, 4, 3, 6);
            mpi.world().allGatherv(MpiBuffer.of(new long[] {mpi.world().rank(), 7, 8}), columns);
            assertThat(values).containsExactly(0, 1, 7, 7, 8, 8);
        });
    }

    @Test
    void aTypeThatOverlapsItselfCanBeReadButNotWritten() {
        Mpi.runThreads(2, mpi -> {
            MpiBuffer twice = MpiBuffer.of(new int[] {1, 2, 3}).as(Datatype.vector(2, 2, 1, Datatype.INT), 0, 1);
            int[] sums = new int[4];

            mpi.world().allReduce(twice, MpiBuffer.of(sums), Op.SUM);
            assertThat(sums).containsExactly(2, 4, 4, 6);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> mpi.world().allReduce(twice, Op.SUM))
                    .withMessageContaining("overlap each other");
            assertThatIllegalArgumentException()
                    .isThrownBy(() ->
                            mpi.world().allGatherv(MpiBuffer.of(sums), List.of(twice, MpiBuffer.of(new int[4]))))
                    .withMessageContaining("overlap each other");
            assertThatIllegalArgumentException()
                    .isThrownBy(
                            () -> mpi.world().allReduce(twice, MpiBuffer.of(sums), Op.commutative((_, _, _, _) -> {})))
                    .withMessageContaining("overlap each other");
        });
    }

    @Test
    void aReadOnlyViewOfAnotherBlockIsRefused() {
        Mpi.runThreads(2, mpi -> {
            MemorySegment array = MemorySegment.ofArray(new int[2]);
            List<MpiBuffer> out = MpiBuffer.of(array, Datatype.INT).slices(new long[] {0, 1}, new long[] {1, 1});
            List<MpiBuffer> in =
                    MpiBuffer.of(array.asReadOnly(), Datatype.INT).slices(new long[] {1, 0}, new long[] {1, 1});

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> mpi.world().allToAllv(in, out))
                    .withMessageContaining("overlap");
        });
    }
}
