package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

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
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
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

    @Test
    void anInterruptedCloseStillEndsItsGets() {
        network.run(2, mpi -> {
            Window window = Window.allocate(mpi.world(), Datatype.BYTE, Payloads.LARGE);
            Payloads.fill(window.buffer(), 1);
            window.fence();
            List<MpiBuffer> results = new ArrayList<>();
            for (int i = 0; i < 16 * mpi.world().rank(); i++) {
                results.add(mpi.allocate(Datatype.BYTE, Payloads.LARGE));
                window.get(results.getLast(), 0, 0);
            }
            if (mpi.world().rank() == 1) {
                Thread.currentThread().interrupt();
            }
            Throwable thrown = catchThrowable(window::close);
            assertThat(Thread.interrupted()).isEqualTo(mpi.world().rank() == 1);
            assertThat(thrown == null || thrown instanceof MpiException).isTrue();
            results.forEach(result -> Payloads.check(result, 1));
        });
    }

    @Test
    void aRankMayCloseWithGetsUnderWayAndItsPeerGetsAnException() {
        network.run(2, mpi -> {
            Window window = Window.allocate(mpi.world(), Datatype.BYTE, 8 << 20);
            MpiBuffer result = mpi.allocate(Datatype.BYTE, 8 << 20);
            window.fence();
            if (mpi.world().rank() == 0) {
                for (int i = 0; i < 8; i++) {
                    window.get(result, 1, 0);
                }
                Payloads.awaitNudge(mpi.world(), 1);
                return;
            }
            Payloads.nudge(mpi.world(), 0);
            assertThatThrownBy(() -> {
                        while (true) {
                            window.get(result, 0, 0);
                            window.put(result.slice(0, 100_000), 0, 0);
                            window.flush(0);
                        }
                    })
                    .isInstanceOf(PeerFailedException.class);
        });
    }

    @Test
    void anAccessThatRacesWithCloseIsRefusedOrEnds() {
        network.run(2, mpi -> {
            Window window = Window.allocate(mpi.world(), Datatype.BYTE, 20_000);
            window.fence();
            CountDownLatch underWay = new CountDownLatch(20);
            FutureTask<Throwable> worker = new FutureTask<>(() -> catchThrowable(() -> {
                while (true) {
                    window.put(Payloads.empty(20_000), 1 - mpi.world().rank(), 0);
                    underWay.countDown();
                }
            }));
            Thread.ofPlatform().daemon().start(worker);
            underWay.await();
            window.close();
            assertThat(worker.get()).hasMessageContaining("window is closed");
        });
    }

    @Test
    void closingASourcesArenaFailsItsPutsAndNothingElse() {
        network.run(2, mpi -> {
            try (Window window = Window.create(mpi.world(), Payloads.empty(2000))) {
                window.lockAll();
                for (int round = 0; round < 20 * mpi.world().rank(); round++) {
                    Arena arena = Arena.ofShared();
                    MpiBuffer source = MpiBuffer.of(arena.allocate(2000), Datatype.BYTE);
                    Thread.ofPlatform().daemon().start(arena::close);
                    assertThatThrownBy(() -> {
                                while (true) {
                                    window.put(source, 0, 0);
                                }
                            })
                            .hasMessageContaining("closed");
                    assertThat(Thread.interrupted())
                            .as("the JVM's interrupt that stops a copy")
                            .isFalse();
                    Throwable thrown = catchThrowable(() -> window.flush(0));
                    assertThat(thrown == null || thrown.getMessage().contains("arena was closed"))
                            .as("%s", thrown)
                            .isTrue();
                }
                if (mpi.world().rank() == 1) {
                    window.put(Payloads.of(2000, 3), 0, 0);
                }
                window.fence();
                if (mpi.world().rank() == 0) {
                    Payloads.check(window.buffer(), 3);
                }
            }
        });
    }

    @Test
    void aDetachThatIsTriedAgainStillWaitsForTheAccesses() {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            try (Window window = Window.createDynamic(world)) {
                MpiBuffer memory = mpi.allocate(Datatype.BYTE, 16L * Payloads.LARGE);
                long[] address = {window.attach(memory)};
                world.broadcast(MpiBuffer.of(address), 0);
                window.lockAll();
                if (world.rank() == 1) {
                    MpiBuffer payload = Payloads.of(Payloads.LARGE, 2);
                    for (int i = 0; i < 16; i++) {
                        window.put(payload, 0, address[0] + (long) i * Payloads.LARGE);
                    }
                    Payloads.nudge(world, 0);
                } else {
                    Payloads.awaitNudge(world, 1);
                    Thread.currentThread().interrupt();
                    boolean cutShort = catchThrowable(() -> window.detach(address[0])) != null;
                    Thread.interrupted();
                    if (cutShort) {
                        window.detach(address[0]);
                    }
                    Payloads.check(memory.slice(15L * Payloads.LARGE, Payloads.LARGE), 2);
                }
                window.unlockAll();
            }
        });
    }
}
