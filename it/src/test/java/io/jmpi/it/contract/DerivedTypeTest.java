package io.jmpi.it.contract;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Window;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Derived types in messages and windows. Their runs are of odd lengths, so that they straddle fragments. */
@OnEveryNetwork
record DerivedTypeTest(Network network) {
    private static final int GAP = -1;

    @Test
    void theTwoSidesOfAMessageHaveTheirOwnLayouts() {
        network.run(2, mpi -> {
            int rank = mpi.world().rank();
            for (Kind kind : Kind.values()) {
                for (int blocks : new int[] {7, 7 * 9_001}) {
                    int length = rank == 0 ? 3 : 7;
                    int[] laidOut = spaced(3 * blocks / length, length, length + 2);
                    try (Kind.Owned owned = kind.allocate(mpi, 4L * laidOut.length)) {
                        MpiBuffer ints = owned.buffer().as(Datatype.INT);
                        MpiBuffer picked =
                                ints.as(Datatype.vector(3 * blocks / length, length, length + 2, Datatype.INT));
                        if (rank == 0) {
                            ints.copyFrom(MpiBuffer.of(laidOut));
                            mpi.world().send(picked, 1, 0);
                            mpi.world().isend(picked, 1, 0).await();
                            continue;
                        }
                        ints.segment().fill((byte) GAP);
                        assertThat(mpi.world().recv(picked, 0, 0).count()).isOne();
                        assertThat(Arrays.mismatch(ints.segment().toArray(JAVA_INT_UNALIGNED), laidOut))
                                .isEqualTo(-1);
                        int[] packed = new int[3 * blocks];
                        mpi.world().recv(MpiBuffer.of(packed), 0, 0);
                        assertThat(Arrays.mismatch(packed, spaced(1, packed.length, packed.length)))
                                .isEqualTo(-1);
                    }
                }
            }
        });
    }

    @Test
    void aWindowOfASubcommunicatorTakesLayoutsAtBothEnds() {
        int blocks = 700;
        Datatype here = Datatype.vector(blocks, 3, 4, Datatype.INT);
        Datatype there = Datatype.vector(blocks, 3, 5, Datatype.INT);
        network.run(4, mpi -> {
            Communicator pair =
                    mpi.world().split(mpi.world().rank() % 2, -mpi.world().rank());
            int other = 1 - pair.rank();
            try (Arena arena = Arena.ofConfined();
                    Window window = Window.allocate(pair, Datatype.INT, 5 * blocks)) {
                pair.close();
                window.buffer().segment().fill((byte) GAP);
                MpiBuffer source = MpiBuffer.of(spaced(blocks, 3, 4)).as(here);
                window.fence();
                assertThat(window.rput(source, other, 0, there).await().source())
                        .isEqualTo(other);
                window.fence();
                assertThat(window.buffer().segment().toArray(JAVA_INT_UNALIGNED))
                        .isEqualTo(spaced(blocks, 3, 5));
                window.fence();

                int[] before = new int[4 * blocks];
                Arrays.fill(before, GAP);
                window.getAccumulate(source, MpiBuffer.of(before).as(here), other, 0, there, Op.SUM);
                window.accumulate(source, other, 0, there, Op.SUM);
                window.fence();
                MemorySegment after = arena.allocate(JAVA_INT_UNALIGNED, 3 * blocks);
                window.lock(other);
                window.rget(MpiBuffer.of(after, Datatype.INT), other, 0, there).await();
                window.unlock(other);
                assertThat(before).isEqualTo(spaced(blocks, 3, 4));
                assertThat(after.toArray(JAVA_INT_UNALIGNED))
                        .isEqualTo(
                                IntStream.range(0, 3 * blocks).map(i -> 3 * i).toArray());
                assertThatThrownBy(() -> window.put(source, other, 3, there))
                        .isInstanceOf(IndexOutOfBoundsException.class)
                        .hasMessageContaining("vector(700, 3, 5, INT)");
            }
        });
    }

    @Test
    void aGetThatIsInterruptedAmongItsRunsWritesNothingAfterwards() {
        int blocks = 20_000;
        network.run(2, mpi -> {
            try (Window window =
                    Window.create(mpi.world(), MpiBuffer.of(Arena.global().allocate(8L * blocks), Datatype.INT))) {
                int other = 1 - mpi.world().rank();
                int[] got = new int[blocks];
                Arrays.fill(got, GAP);
                window.lock(other);
                Thread.currentThread().interrupt();
                // Where the runs are copied at once, nothing waits, and so nothing throws.
                Throwable thrown = catchThrowable(
                        () -> window.get(MpiBuffer.of(got), other, 0, Datatype.vector(blocks, 1, 2, Datatype.INT)));
                Thread.interrupted();
                int[] expected = thrown == null ? new int[blocks] : got.clone();
                window.unlock(other);
                assertThat(Arrays.mismatch(got, expected)).isEqualTo(-1);
            }
        });
    }

    /** The numbers from 0, in blocks with gaps between. */
    private static int[] spaced(int blocks, int length, int stride) {
        return IntStream.range(0, blocks * stride)
                .map(i -> i % stride < length ? i / stride * length + i % stride : GAP)
                .toArray();
    }
}
