package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of messages and requests that are unfinished when a call gives up, or when something closes. */
@Timeout(60)
class UnfinishedMessagesTest {
    private static final int LARGE = 1 << 20;

    private final List<String> warnings = new CopyOnWriteArrayList<>();

    @RegisterExtension
    final LoggedWarnings log = new LoggedWarnings(warnings::add);

    @ParameterizedTest
    @ValueSource(strings = {"sm", "tcp"})
    void aSendThatIsPendingAtCloseReachesALateReceiver(String transport) {
        byte[] sent = new byte[LARGE];
        Arrays.fill(sent, (byte) 7);
        byte[][] received = new byte[2][LARGE];
        Mpi.builder().transport(transport).runThreads(2, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 0) {
                world.isend(MpiBuffer.of(sent), 1, 0);
                world.isend(MpiBuffer.of(sent), 1, 1);
            } else {
                Message claimed = world.mprobe(0, 1);
                assertThatThrownBy(() -> world.probe(0, 2, Duration.ofSeconds(3)))
                        .isInstanceOf(MpiTimeoutException.class);
                world.recv(MpiBuffer.of(received[0]), 0, 0);
                claimed.recv(MpiBuffer.of(received[1]));
            }
        });
        assertThat(received).isDeepEqualTo(new byte[][] {sent, sent});
        assertThat(warnings)
                .singleElement()
                .asString()
                .startsWith("Rank 0 closed with 2 requests that were never awaited.");
    }

    @Test
    void ranksThatOnlySendToEachOtherCloseAndSaySo() {
        Mpi.runThreads(
                3,
                mpi -> mpi.world()
                        .isend(MpiBuffer.of(new byte[LARGE]), (mpi.world().rank() + 1) % 3, 5));
        assertThat(warnings).hasSize(3).allMatch(warning -> warning.contains("sends that were not delivered"));
    }

    @Test
    void anExceptionGetsPastAPendingSendThatNobodyWillReceive() {
        CountDownLatch thrown = new CountDownLatch(1);
        assertThatThrownBy(() -> Mpi.runThreads(2, mpi -> {
                    try (mpi) {
                        if (mpi.world().rank() == 0) {
                            mpi.world().isend(MpiBuffer.of(new byte[LARGE]), 1, 0);
                            throw new ArithmeticException("an ordinary bug");
                        }
                        // A rank that polls never counts as deadlocked.
                        while (!thrown.await(10, TimeUnit.MILLISECONDS)) {
                            assertThat(mpi.world().iprobe(0, 1)).isEmpty();
                        }
                    } finally {
                        thrown.countDown();
                    }
                }))
                .isInstanceOf(ArithmeticException.class);
    }

    @Test
    void aPendingSendGivesWayInADeadlock() {
        assertThatThrownBy(() -> Mpi.runThreads(2, mpi -> {
                    if (mpi.world().rank() == 0) {
                        mpi.world().isend(MpiBuffer.of(new byte[LARGE]), 1, 0);
                    } else {
                        mpi.world().recv(MpiBuffer.of(new byte[LARGE]), 0, 1);
                    }
                }))
                .isInstanceOf(PeerFailedException.class)
                .hasMessageContaining("rank 0 closed its Mpi");
    }

    @Test
    void messagesThatWereNeverReceivedAreReported() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            try (Communicator closed = world.dup()) {
                if (world.rank() == 0) {
                    closed.send(MpiBuffer.of(new int[1]), 1, 71);
                    world.send(MpiBuffer.of(new int[1]), 1, 72);
                    world.send(MpiBuffer.of(new int[1]), 1, 73);
                } else {
                    world.mprobe(0, 73);
                }
            }
            world.barrier();
        });
        assertThat(warnings)
                .singleElement()
                .asString()
                .startsWith(
                        "Rank 1 closed with 3 messages that were never received, the first from rank 0 with tag 71.");
    }

    @Test
    void aMessageToARankThatHasClosedIsReportedByItsSender() {
        CountDownLatch closed = new CountDownLatch(1);
        Mpi.runThreads(2, mpi -> {
            if (mpi.world().rank() == 1) {
                mpi.close();
                closed.countDown();
            } else {
                closed.await();
                mpi.world().send(MpiBuffer.of(new int[1]), 1, 0);
            }
        });
        assertThat(warnings).singleElement().asString().startsWith("Rank 0 closed with sends that were not delivered");
    }

    @Test
    void aProgramThatFinishesEverythingGetsNoWarning() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int other = 1 - world.rank();
            MpiBuffer out = MpiBuffer.of(new byte[LARGE]);
            MpiBuffer in = MpiBuffer.of(new byte[LARGE]);
            Request.awaitAll(world.irecv(in, other, 0), world.isend(out.slice(0, 1), other, 0));
            assertThat(world.irecv(in, other, 1).cancel()).isTrue();
            PersistentRequest receive = world.recvInit(in, other, 2);
            world.sendInit(out, other, 2);
            for (int i = 0; i < 2; i++) {
                receive.start();
                world.isend(out, other, 2).toFuture().join();
                Request.awaitAny(receive);
            }
            world.ibarrier().await();
            try (Communicator revoked = world.dup()) {
                revoked.send(out.slice(0, 1), other, 3);
                world.barrier();
                revoked.revoke();
            }
        });
        assertThat(warnings).isEmpty();
    }

    @Test
    void aLongSendToARankThatClosedTheCommunicatorThrows() {
        Mpi.runThreads(2, mpi -> {
            try (Communicator team = mpi.world().dup()) {
                if (team.rank() == 0) {
                    MpiBuffer large = MpiBuffer.of(new byte[LARGE]);
                    Request cancellable = team.isend(large, 1, 0);
                    assertThatThrownBy(() -> team.send(large, 1, 0))
                            .hasMessageContaining("rank 1 closed the communicator");
                    assertThat(cancellable.cancel()).isTrue();
                }
            }
            mpi.world().barrier();
        });
    }

    @Test
    void aRefusedSendLetsGoOfItsBuffer() {
        Mpi.runThreads(1, mpi -> {
            MpiBuffer large = mpi.allocate(Datatype.BYTE, LARGE);
            MemorySegment segment = large.segment();
            try (Communicator team = mpi.world().dup();
                    large) {
                team.isend(large, 0, 0);
            }
            while (segment.scope().isAlive()) {
                assertThat(mpi.world().iprobe(0, 0)).isEmpty();
            }
        });
    }

    @Test
    void aProbeThrowsIfAnotherThreadClosesItsCommunicator() {
        Mpi.runThreads(1, mpi -> {
            Communicator team = mpi.world().dup();
            CompletableFuture<Status> probe = CompletableFuture.supplyAsync(() -> team.probe(0, 0));
            while (!mpi.hangReport().contains("waiting in probe")) {
                Thread.sleep(10);
            }
            team.close();
            assertThatThrownBy(probe::join).hasMessageContaining("this communicator is closed");
        });
    }

    /**
     * The receiver's only call of jmpi is a listener's, while its first thread waits for a thread that cannot be seen.
     */
    @Test
    void aReceiverThatWaitsOutsideJmpiIsNoDeadlock() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer large = MpiBuffer.of(new byte[LARGE]);
            if (world.rank() == 0) {
                world.isend(large, 1, 0);
                return;
            }
            Thread listener = Thread.ofPlatform().start(() -> world.recv(MpiBuffer.of(new int[1]), 1, 1));
            Thread.ofVirtual()
                    .start(() -> LockSupport.parkNanos(Duration.ofSeconds(5).toNanos()))
                    .join();
            assertThat(world.recv(large, 0, 0).count()).isEqualTo(LARGE);
            world.send(MpiBuffer.of(new int[1]), 1, 1);
            listener.join();
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 8, LARGE})
    void aSendThatWasWithdrawnIsNotReceived(int bytes) {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer buffer = MpiBuffer.of(new byte[bytes]);
            if (world.rank() == 0) {
                Thread sender = Thread.currentThread();
                Request claimed = world.irecv(MpiBuffer.of(new byte[0]), 1, 1);
                var _ = claimed.toFuture().thenRun(sender::interrupt);
                assertThatThrownBy(() -> world.ssend(buffer, 1, 0)).hasMessageContaining("interrupted");
                assertThat(Thread.interrupted()).isTrue();
                world.barrier();
            } else {
                Message message = world.mprobe(0, 0);
                world.send(MpiBuffer.of(new byte[0]), 0, 1);
                world.barrier();
                assertThatThrownBy(() -> message.recv(buffer)).hasMessageContaining("gave the call up");
            }
            world.barrier();
        });
    }
}
