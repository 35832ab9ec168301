package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.Op;
import io.jmpi.PeerFailedException;
import io.jmpi.Window;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Nothing about a window hangs when a rank fails, disagrees or frees its memory. */
@OnEveryNetwork
record WindowFailureTest(Network network) {
    @Test
    void aLockPassesOnWhenItsHolderFailsAndAccessesToThatRankThrow() {
        AtomicInteger survivors = new AtomicInteger();
        CountDownLatch finished = new CountDownLatch(2);
        assertThatThrownBy(() -> network.run(3, mpi -> {
                    Communicator world = mpi.world();
                    Window window = Window.allocate(world, Datatype.LONG, 1);
                    MpiBuffer one = MpiBuffer.of(new long[] {1});
                    if (world.rank() == 2) {
                        window.lock(0);
                    } else {
                        window.lockShared(2);
                    }
                    world.barrier();
                    if (world.rank() == 2) {
                        Payloads.awaitNudge(world, 0);
                        Payloads.awaitNudge(world, 1);
                        throw new ArithmeticException("planned");
                    }
                    Payloads.nudge(world, 2);
                    window.lock(0);
                    window.accumulate(one, 0, 0, Op.SUM);
                    window.unlock(0);
                    assertThatThrownBy(() -> world.recv(one, 2, 0)).isInstanceOf(PeerFailedException.class);
                    assertThatThrownBy(() -> window.put(one, 2, 0)).isInstanceOf(PeerFailedException.class);
                    finished.countDown();
                    finished.await();
                    assertThatThrownBy(window::fence).isInstanceOf(PeerFailedException.class);
                    assertThatThrownBy(window::close).isInstanceOf(PeerFailedException.class);
                    survivors.incrementAndGet();
                }))
                .hasMessage("planned");
        assertThat(survivors).hasValue(2);
    }

    @Test
    void aLockThatTimesOutLeavesTheQueue() {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            try (Window window = Window.allocate(world, Datatype.LONG, 1)) {
                if (world.rank() == 0) {
                    window.lock(1);
                }
                world.barrier();
                if (world.rank() == 1) {
                    assertThatThrownBy(() -> window.lockAll(Duration.ofMillis(50)))
                            .isInstanceOf(MpiTimeoutException.class);
                }
                world.barrier();
                if (world.rank() == 0) {
                    window.unlock(1);
                }
                for (int rank = 0; rank < 2; rank++) {
                    window.lock(rank);
                    window.unlock(rank);
                }
            }
        });
    }

    @Test
    void anExceptionThatClosesAWindowIsNotHiddenByAHang() {
        assertThatThrownBy(() -> network.run(2, mpi -> {
                    try (Window window = Window.allocate(mpi.world(), Datatype.LONG, 1)) {
                        if (mpi.world().rank() == 0) {
                            throw new ArithmeticException("planned");
                        }
                        assertThatThrownBy(window::fence).hasMessageContaining("close of window");
                        assertThatThrownBy(window::close).isInstanceOf(MpiException.class);
                    }
                }))
                .hasMessage("planned");
    }

    @Test
    void aWindowHoldsItsArenaOpenAndAnAccessItsBuffer() {
        network.run(2, mpi -> {
            Arena arena = Arena.ofShared();
            MpiBuffer memory = MpiBuffer.of(arena.allocate(Payloads.LARGE), Datatype.BYTE);
            try (Window window = Window.create(mpi.world(), memory)) {
                assertThatThrownBy(arena::close).isInstanceOf(IllegalStateException.class);
                window.fence();
                try (MpiBuffer source = Payloads.fill(mpi.allocate(Datatype.BYTE, Payloads.LARGE), 7)) {
                    window.put(source, 1 - mpi.world().rank(), 0);
                }
            }
            Payloads.check(memory, 7);
            arena.close();
        });
    }
}
