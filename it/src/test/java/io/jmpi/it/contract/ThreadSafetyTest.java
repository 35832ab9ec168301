package io.jmpi.it.contract;

import static io.jmpi.it.contract.Payloads.LARGE;
import static io.jmpi.it.contract.Payloads.SMALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Request;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Many threads in one rank, virtual ones, and interrupts. */
@OnEveryNetwork
record ThreadSafetyTest(Network network) {
    @Test
    void threadsOfOneRankExchangeMessagesAtOnce() {
        network.run(
                2,
                mpi -> Threads.onEach(Thread.ofPlatform().daemon(), 4, tag -> {
                    int peer = 1 - mpi.world().rank();
                    for (int round = 0; round < 150; round++) {
                        int size = round % 5 == 0 ? 70_000 : round;
                        MpiBuffer in = Payloads.empty(size);
                        mpi.world().sendRecv(Payloads.of(size, tag + round), peer, tag, in, peer, tag);
                        Payloads.check(in, tag + round);
                    }
                }));
    }

    @Test
    void blockedVirtualThreadsLeaveTheirCarriersFree() {
        // A chain in which only the thread that starts last can move, so all others must be off their carriers.
        int threads = 4 * Runtime.getRuntime().availableProcessors();
        network.run(
                2,
                mpi -> Threads.onEach(Thread.ofVirtual(), threads, index -> {
                    Communicator world = mpi.world();
                    int tag = threads - 1 - index;
                    MpiBuffer in = Payloads.empty(SMALL);
                    if (tag > 0) {
                        world.recv(in, 1 - world.rank(), tag);
                        Payloads.check(in, tag);
                    }
                    world.send(Payloads.of(SMALL, tag + 1), 1 - world.rank(), tag + 1);
                }));
    }

    @Test
    void anInterruptEndsABlockedCallAndWithdrawsIt() {
        network.run(
                mpi -> {
                    Communicator world = mpi.world();
                    MpiBuffer withdrawn = Payloads.empty(SMALL);
                    MpiBuffer in = Payloads.empty(SMALL);
                    Request pending = world.irecv(in, 1, 1);
                    for (Thread.Builder builder : List.of(Thread.ofPlatform().daemon(), Thread.ofVirtual())) {
                        Threads.onEach(builder, 1, _ -> {
                            checkInterruptible(() -> world.recv(withdrawn, 1, 0));
                            checkInterruptible(() -> world.send(Payloads.empty(LARGE), 1, 0));
                            checkInterruptible(() -> world.probe(1, 0));
                            checkInterruptible(pending::await);
                        });
                    }
                    Payloads.nudge(world, 1);
                    pending.await();
                    Payloads.check(in, 2);
                    world.recv(in, 1, 0);
                    Payloads.check(in, 1);
                    Payloads.checkZero(withdrawn);
                },
                mpi -> {
                    Payloads.awaitNudge(mpi.world(), 0);
                    assertThat(mpi.world().iprobe(0, 0)).isEmpty();
                    mpi.world().send(Payloads.of(SMALL, 1), 0, 0);
                    mpi.world().send(Payloads.of(SMALL, 2), 0, 1);
                });
    }

    @Test
    void closingEndsAnotherThreadsWait() {
        network.run(2, mpi -> {
            Request pending = mpi.world().irecv(Payloads.empty(0), Communicator.ANY_SOURCE, 0);
            CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS).execute(mpi::close);
            assertThatThrownBy(pending::await).isInstanceOf(MpiException.class).hasMessageContaining("closed");
        });
    }

    private static void checkInterruptible(ThrowingCallable call) {
        CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS).execute(Thread.currentThread()::interrupt);
        assertThatThrownBy(call).isInstanceOf(MpiException.class).hasCauseInstanceOf(InterruptedException.class);
        assertThat(Thread.interrupted()).isTrue();
    }
}
