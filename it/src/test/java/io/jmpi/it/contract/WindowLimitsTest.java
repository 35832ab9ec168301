package io.jmpi.it.contract;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.Window;
import io.jmpi.it.Jmpirun;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** Windows need little memory however much they are used, and an interrupt or an error leaves nothing behind. */
class WindowLimitsTest {
    @Test
    void anInterruptLeavesNeitherAnAccessNorALockRequestBehind() {
        Network.tcp().run(2, mpi -> {
            int rank = mpi.world().rank();
            try (Arena arena = Arena.ofConfined();
                    Window window = Window.allocate(mpi.world(), Datatype.LONG, 1 << 16)) {
                window.lock(rank);
                mpi.world().barrier();
                Thread.currentThread().interrupt();
                assertThatThrownBy(() -> window.lock(1 - rank)).hasMessageContaining("interrupted");
                assertThat(Thread.interrupted()).isTrue();
                window.buffer().segment().fill((byte) 1);
                mpi.world().barrier();
                window.unlock(rank);

                window.lock(1 - rank);
                MemorySegment before = arena.allocate(JAVA_LONG, 1 << 16);
                Thread.currentThread().interrupt();
                window.getAccumulate(
                        MpiBuffer.of(new long[1 << 16]), MpiBuffer.of(before, Datatype.LONG), 1 - rank, 0, Op.SUM);
                assertThat(Thread.interrupted()).isTrue();
                assertThat(before.toArray(JAVA_LONG)).containsOnly(0x0101_0101_0101_0101L);
                window.unlock(1 - rank);
            }
        });
    }

    @Test
    void aSmallHeapIsEnoughAndAStackOverflowStopsTheRank() {
        Jmpirun.java("-Xmx48m").program(WindowLimitsTest.class).run().assertSuccess();
    }

    public static void main(String[] args) {
        Network.tcp().run(2, WindowLimitsTest::moveMoreThanTheHeapHolds);
        Mpi.runThreads(1, WindowLimitsTest::overflowTheStack);
    }

    private static void moveMoreThanTheHeapHolds(Mpi mpi) {
        long count = 8 << 20;
        try (Arena arena = Arena.ofConfined();
                Window window = Window.allocate(mpi.world(), Datatype.LONG, count)) {
            window.fence();
            if (mpi.world().rank() == 0) {
                MemorySegment values = arena.allocate(JAVA_LONG, count).fill((byte) 1);
                MpiBuffer whole = MpiBuffer.of(values, Datatype.LONG);
                window.rput(whole, 1, 0).await();
                for (long at = 0; at < count; at += count / 64) {
                    window.accumulate(whole.slice(at, count / 64), 1, at, Op.SUM);
                }
                window.flush(1);
                MemorySegment seen = arena.allocate(JAVA_LONG, count);
                window.get(MpiBuffer.of(seen, Datatype.LONG), 1, 0);
                assertThat(seen.mismatch(values.fill((byte) 2))).isEqualTo(-1);
            }
        }
    }

    private static void overflowTheStack(Mpi mpi) {
        MpiBuffer values = MpiBuffer.of(new long[1]);
        try (Window window = Window.create(mpi.world(), MpiBuffer.of(new long[1]))) {
            window.fence();
            assertThatThrownBy(() -> descend(window, values)).isInstanceOf(StackOverflowError.class);
            assertThatThrownBy(() -> window.get(values, 0, 0))
                    .isInstanceOf(MpiException.class)
                    .hasMessageContaining("StackOverflowError");
        }
    }

    @SuppressWarnings("InfiniteRecursion")
    private static void descend(Window window, MpiBuffer values) {
        window.get(values, 0, 0);
        descend(window, values);
    }
}
