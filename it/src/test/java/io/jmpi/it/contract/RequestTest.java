package io.jmpi.it.contract;

import static io.jmpi.it.contract.Payloads.LARGE;
import static io.jmpi.it.contract.Payloads.SMALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiTimeoutException;
import io.jmpi.PersistentRequest;
import io.jmpi.Request;
import io.jmpi.Status;
import io.jmpi.TruncatedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Waiting, testing, cancelling, restarting and timing out. */
@OnEveryNetwork
record RequestTest(Network network) {
    private static final Duration BRIEF = Duration.ofMillis(30);

    @Test
    void theWaitAndTestFamiliesReportEachRequestOnce() {
        network.run(
                mpi -> {
                    for (int tag : new int[] {2, 0, 3, 1}) {
                        Payloads.awaitNudge(mpi.world(), 1);
                        mpi.world().send(Payloads.empty(tag), 1, tag);
                    }
                },
                mpi -> {
                    Communicator world = mpi.world();
                    List<Request> requests = IntStream.range(0, 4)
                            .mapToObj(tag -> world.irecv(Payloads.empty(8), 0, tag))
                            .toList();
                    assertThat(Request.testAny(requests)).isEqualTo(Request.NONE);
                    assertThat(Request.testSome(requests)).isEmpty();
                    assertThatThrownBy(() -> Request.awaitAny(requests, BRIEF)).isInstanceOf(MpiTimeoutException.class);
                    Payloads.nudge(world, 0);
                    assertThat(Request.awaitAny(requests)).isEqualTo(2);
                    Payloads.nudge(world, 0);
                    assertThat(Request.awaitSome(requests)).containsExactly(0);
                    Payloads.nudge(world, 0);
                    int index;
                    do {
                        index = Request.testAny(requests);
                    } while (index == Request.NONE);
                    assertThat(index).isEqualTo(3);
                    assertThat(Request.testAll(requests)).isFalse();
                    assertThatThrownBy(() -> Request.awaitAll(requests, BRIEF)).isInstanceOf(MpiTimeoutException.class);
                    Payloads.nudge(world, 0);
                    assertThat(Request.awaitAll(requests)).map(Status::count).containsExactly(0L, 1L, 2L, 3L);
                    assertThat(Request.testAll(requests)).isTrue();
                    assertThat(Request.awaitAny(requests)).isEqualTo(Request.NONE);
                    assertThat(Request.awaitSome(requests)).isEmpty();
                });
    }

    @Test
    void awaitAllFinishesTheOthersBeforeItThrows() {
        network.run(
                mpi -> {
                    mpi.world().send(Payloads.empty(SMALL), 1, 0);
                    mpi.world().send(Payloads.of(LARGE, 1), 1, 0);
                },
                mpi -> {
                    MpiBuffer in = Payloads.empty(LARGE);
                    Request tooShort = mpi.world().irecv(Payloads.empty(1), 0, 0);
                    Request fine = mpi.world().irecv(in, 0, 0);
                    assertThatThrownBy(() -> Request.awaitAll(tooShort, fine)).isInstanceOf(TruncatedException.class);
                    Payloads.check(in, 1);
                    assertThatThrownBy(tooShort::await).isInstanceOf(TruncatedException.class);
                });
    }

    @Test
    void persistentRequestsSendWhatTheirBuffersHoldAtEachStart() {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            int peer = 1 - world.rank();
            for (int size : new int[] {SMALL, LARGE}) {
                MpiBuffer out = Payloads.empty(size);
                MpiBuffer in = Payloads.empty(size);
                PersistentRequest send =
                        world.rank() == 0 ? world.sendInit(out, peer, 0) : world.ssendInit(out, peer, 0);
                PersistentRequest receive = world.recvInit(in, peer, 0);
                assertThat(receive.await().count()).isZero();
                for (int round = 0; round < 5; round++) {
                    Payloads.fill(out, round);
                    PersistentRequest.startAll(receive, send);
                    Request.awaitAll(receive, send);
                    Payloads.check(in, round);
                }
            }
            PersistentRequest pending =
                    world.recvInit(Payloads.empty(0), peer, 1).start();
            assertThatThrownBy(pending::start).isInstanceOf(IllegalStateException.class);
            assertThat(pending.cancel()).isTrue();
        });
    }

    @Test
    void aCancelledReceiveLeavesItsMessageForTheNext() {
        network.run(
                mpi -> {
                    Payloads.awaitNudge(mpi.world(), 1);
                    mpi.world().send(Payloads.of(SMALL, 1), 1, 0);
                },
                mpi -> {
                    MpiBuffer withdrawn = Payloads.empty(SMALL);
                    Request cancelled = mpi.world().irecv(withdrawn, 0, 0);
                    assertThat(cancelled.cancel()).isTrue();
                    assertThat(cancelled.await().isCancelled()).isTrue();
                    assertThatThrownBy(() -> mpi.world().recv(withdrawn, 0, 0, BRIEF))
                            .isInstanceOf(MpiTimeoutException.class)
                            .hasMessageContaining("rank 1: recv from rank 0 with tag 0");
                    assertThatThrownBy(() -> mpi.world().probe(0, 0, BRIEF)).isInstanceOf(MpiTimeoutException.class);

                    MpiBuffer in = Payloads.empty(SMALL);
                    Request kept = mpi.world().irecv(in, 0, 0);
                    assertThatThrownBy(() -> kept.await(BRIEF)).isInstanceOf(MpiTimeoutException.class);
                    Payloads.nudge(mpi.world(), 0);
                    assertThat(kept.await().isCancelled()).isFalse();
                    assertThat(kept.cancel()).isFalse();
                    Payloads.check(in, 1);
                    Payloads.checkZero(withdrawn);
                });
    }

    @Test
    void aSendIsWithdrawnEvenWhileItsReceiverIsBusyElsewhere() {
        CountDownLatch withdrawn = new CountDownLatch(1);
        network.run(
                mpi -> {
                    Communicator world = mpi.world();
                    Request request = world.isend(Payloads.of(LARGE, 1), 1, 0);
                    request.cancel();
                    assertThat(request.await().isCancelled()).isTrue();
                    assertThatThrownBy(() -> world.send(Payloads.of(LARGE, 2), 1, 0, BRIEF))
                            .isInstanceOf(MpiTimeoutException.class);
                    assertThatThrownBy(() -> world.ssend(Payloads.of(SMALL, 3), 1, 0, BRIEF))
                            .isInstanceOf(MpiTimeoutException.class);
                    Payloads.nudge(world, 1);
                    withdrawn.countDown();
                    world.send(Payloads.of(LARGE, 4), 1, 0);
                },
                mpi -> {
                    withdrawn.await();
                    Payloads.awaitNudge(mpi.world(), 0);
                    MpiBuffer in = Payloads.empty(LARGE);
                    mpi.world().recv(in, 0, 0);
                    Payloads.check(in, 4);
                });
    }

    @Test
    void aSendThatRacesWithItsCancelIsEitherDeliveredOrCancelled() {
        int rounds = 300;
        List<Integer> delivered = new ArrayList<>();
        List<Integer> received = new ArrayList<>();
        network.run(
                mpi -> {
                    for (int round = 0; round < rounds; round++) {
                        Request request = mpi.world().issend(Payloads.of(40_000, round), 1, round);
                        request.cancel();
                        if (!request.await().isCancelled()) {
                            delivered.add(round);
                        }
                    }
                    mpi.world().send(Payloads.of(40_000, rounds), 1, rounds);
                },
                mpi -> {
                    MpiBuffer in = Payloads.empty(40_000);
                    for (int tag = -1; tag < rounds; ) {
                        tag = mpi.world().recv(in, 0, Communicator.ANY_TAG).tag();
                        Payloads.check(in, tag);
                        received.add(tag);
                    }
                });
        assertThat(received.subList(0, received.size() - 1)).isEqualTo(delivered);
    }

    @Test
    void aHundredThousandOperationsCanBePostedBeforeAnyWait() {
        int each = 50_000;
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            int[] expected = IntStream.range(0, each).toArray();
            int[] in = new int[each];
            List<Request> requests = new ArrayList<>();
            for (int i = 0; i < each; i++) {
                requests.add(world.issend(MpiBuffer.of(expected).slice(i, 1), 1 - world.rank(), 0));
                requests.add(world.irecv(MpiBuffer.of(in).slice(i, 1), 1 - world.rank(), 0));
            }
            Request.awaitAll(requests);
            assertThat(in).isEqualTo(expected);
        });
    }
}
