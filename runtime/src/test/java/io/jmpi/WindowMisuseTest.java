package io.jmpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each mistake with a window is named, with its cure, and leaves the window usable. */
class WindowMisuseTest {
    private final MpiBuffer one = MpiBuffer.of(new int[] {1});

    @Test
    void accessesNeedAnEpochAndFittingBuffers() {
        Mpi.runThreads(1, mpi -> {
            try (Window window = Window.allocate(mpi.world(), Datatype.INT, 4)) {
                assertThatThrownBy(() -> window.put(one, 0, 0))
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("call fence");
                assertThatThrownBy(() -> window.unlock(0)).hasMessageContaining("does not hold");
                window.lock(0);
                assertThatThrownBy(() -> window.lockShared(0)).hasMessageContaining("already");
                assertThatThrownBy(() -> window.put(one, 1, 0)).hasMessageContaining("target 1 is not a rank");
                assertThatThrownBy(() -> window.put(one.as(Datatype.FLOAT), 0, 0))
                        .hasMessageContaining("holds INT");
                assertThatThrownBy(() -> window.accumulate(one.as(Datatype.BYTE), 0, 0, Op.SUM))
                        .hasMessageContaining("holds INT");
                assertThatThrownBy(() -> window.accumulate(one, 0, 0, Op.NO_OP)).hasMessageContaining("getAccumulate");
                assertThatThrownBy(() -> window.fetchAndOp(one, MpiBuffer.of(new int[2]), 0, 0, Op.SUM))
                        .hasMessageContaining("one element");
                assertThatThrownBy(() -> window.compareAndSwap(one, MpiBuffer.of(new long[1]), one, 0, 0))
                        .hasMessageContaining("one type");
                assertThatThrownBy(() -> window.attach(one)).hasMessageContaining("createDynamic");
                assertThatThrownBy(() -> window.buffer(0)).hasMessageContaining("allocateShared");

                window.put(one, Communicator.PROC_NULL, 99);
                window.rput(one, Communicator.PROC_NULL, 99).await();
                window.put(one.as(Datatype.BYTE), 0, 2);
                window.unlock(0);
                assertThat(window.buffer().segment().toArray(JAVA_INT)).containsExactly(0, 0, 1, 0);
            }
        });
    }

    @Test
    void memoryThatCannotBeHeldIsRefused() {
        Mpi.runThreads(1, mpi -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment confined = arena.allocate(8);
                assertThatThrownBy(() -> Window.create(mpi.world(), MpiBuffer.of(confined, Datatype.BYTE)))
                        .hasMessageContaining("Arena.ofShared");
                assertThatThrownBy(() -> Window.create(
                                mpi.world(), MpiBuffer.of(ByteBuffer.allocate(8).asReadOnlyBuffer())))
                        .hasMessageContaining("read-only");
            }
        });
    }

    @Test
    void aClosedWindowAndItsMemoryThrow() {
        Mpi.runThreads(1, mpi -> {
            Window window = Window.allocate(mpi.world(), Datatype.INT, 1);
            MemorySegment memory = window.buffer().segment();
            window.fence();
            window.close();
            window.close();
            assertThatThrownBy(() -> window.put(one, 0, 0)).hasMessageContaining("window is closed");
            assertThatThrownBy(window::fence).hasMessageContaining("window is closed");
            assertThatThrownBy(() -> memory.get(JAVA_INT, 0)).isInstanceOf(IllegalStateException.class);
        });
    }

    @Test
    void closingTheRankEndsItsWindows() {
        Arena arena = Arena.ofShared();
        List<Window> open = new ArrayList<>();
        Mpi.runThreads(1, mpi -> open.add(Window.create(mpi.world(), MpiBuffer.of(arena.allocate(8), Datatype.INT))));

        arena.close();
        open.getFirst().close();
        assertThatThrownBy(open.getFirst()::fence).hasMessageContaining("Mpi is closed");
    }

    @Test
    void theOperatorsOfWindowsAreNoReductions() {
        Mpi.runThreads(
                1,
                mpi -> assertThatThrownBy(() -> mpi.world().allReduce(one, Op.REPLACE))
                        .hasMessageContaining("no reduction"));
    }

    @Test
    void aSharedWindowThatFailsToCloseKeepsItsMemoryFromReuse() {
        Mpi.runThreads(2, mpi -> {
            Window window = Window.allocateShared(mpi.world(), Datatype.INT, 1);
            if (mpi.world().rank() == 0) {
                assertThatThrownBy(window::close).hasMessageContaining("disagree");
                MpiBuffer next = mpi.allocate(Datatype.INT, 1);
                mpi.world().sendRecv(one, 1, 0, MpiBuffer.of(new int[1]), 1, 0);
                assertThat(next.segment().get(JAVA_INT, 0)).isZero();
            } else {
                assertThatThrownBy(window::fence).hasMessageContaining("disagree");
                mpi.world().recv(MpiBuffer.of(new int[1]), 0, 0);
                window.buffer(0).segment().set(JAVA_INT, 0, 42);
                mpi.world().send(one, 0, 0);
            }
        });
    }
}
