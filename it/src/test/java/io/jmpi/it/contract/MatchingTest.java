package io.jmpi.it.contract;

import static io.jmpi.Communicator.ANY_SOURCE;
import static io.jmpi.Communicator.ANY_TAG;
import static io.jmpi.Communicator.PROC_NULL;
import static io.jmpi.it.contract.Payloads.LARGE;
import static io.jmpi.it.contract.Payloads.SMALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Message;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Which message a receive or a probe gets. */
@OnEveryNetwork
record MatchingTest(Network network) {
    @Test
    void messagesOfMixedSizesKeepEachSendersOrder() {
        int[] sizes = {8, 70_000, 0, 5_000, 32_768, 300, 40_000};
        int messages = 350;
        network.run(3, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() > 0) {
                List<Request> requests = new ArrayList<>();
                for (int i = 0; i < messages; i++) {
                    requests.add(world.isend(Payloads.of(sizes[i % sizes.length], i), 0, i));
                }
                Request.awaitAll(requests);
                return;
            }
            int[] next = new int[3];
            MpiBuffer in = Payloads.empty(70_000);
            for (int i = 0; i < 2 * messages; i++) {
                Status status = world.recv(in, ANY_SOURCE, ANY_TAG);
                assertThat(status.tag()).isEqualTo(next[status.source()]++);
                assertThat(status.count()).isEqualTo(sizes[status.tag() % sizes.length]);
                Payloads.check(in.slice(0, status.count()), status.tag());
            }
        });
    }

    @Test
    void theLastOfManySendsCanBeReceivedFirst() {
        int messages = 20_000;
        network.run(
                mpi -> {
                    List<Request> requests = new ArrayList<>();
                    for (int i = 0; i < messages; i++) {
                        requests.add(mpi.world().isend(MpiBuffer.of(new int[] {i}), 1, i));
                    }
                    Request.awaitAll(requests);
                },
                mpi -> {
                    int[] in = new int[1];
                    for (int i = messages - 1; i >= 0; i--) {
                        mpi.world().recv(MpiBuffer.of(in), 0, i);
                        assertThat(in[0]).isEqualTo(i);
                    }
                });
    }

    @Test
    void aWildcardDoesNotTakeACollectivesMessage() {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            Request wildcard = world.irecv(Payloads.empty(8), ANY_SOURCE, ANY_TAG);
            world.barrier();
            assertThat(wildcard.cancel()).isTrue();
        });
    }

    @Test
    void aProbeLeavesItsMessageAndAMatchedProbeTakesIt() {
        for (int size : new int[] {SMALL, LARGE}) {
            network.run(
                    mpi -> Request.awaitAll(
                            mpi.world().isend(Payloads.of(size, 1), 1, Integer.MAX_VALUE),
                            mpi.world().isend(Payloads.of(size, 2), 1, Integer.MAX_VALUE)),
                    mpi -> {
                        Communicator world = mpi.world();
                        assertThat(world.probe(ANY_SOURCE, ANY_TAG).count()).isEqualTo(size);
                        assertThat(world.iprobe(0, 3)).isEmpty();
                        Message first = world.mprobe(0, ANY_TAG);
                        assertThat(first.status().tag()).isEqualTo(Integer.MAX_VALUE);

                        MpiBuffer in = Payloads.empty(size);
                        Optional<Message> second = Optional.empty();
                        while (second.isEmpty()) {
                            second = world.improbe(ANY_SOURCE, ANY_TAG);
                        }
                        assertThat(world.iprobe(ANY_SOURCE, ANY_TAG)).isEmpty();
                        second.get().irecv(in).await();
                        Payloads.check(in, 2);
                        first.recv(in);
                        Payloads.check(in, 1);
                        assertThatThrownBy(() -> first.recv(in)).isInstanceOf(IllegalStateException.class);
                    });
        }
    }

    @Test
    void aSynchronousSendWaitsForItsReceive() {
        network.run(
                mpi -> {
                    Request request = mpi.world().issend(Payloads.empty(0), 1, 0);
                    Payloads.awaitNudge(mpi.world(), 1);
                    assertThat(request.test()).isFalse();
                    Payloads.nudge(mpi.world(), 1);
                    request.await();
                },
                mpi -> {
                    mpi.world().probe(0, 0);
                    Payloads.nudge(mpi.world(), 0);
                    Payloads.awaitNudge(mpi.world(), 0);
                    mpi.world().recv(Payloads.empty(0), 0, 0);
                });
    }

    @Test
    void nobodyTakesAndGivesNothing() {
        network.run(1, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer buffer = Payloads.of(SMALL, 1);
            Status status = world.sendRecv(buffer, PROC_NULL, 0, buffer, PROC_NULL, 0);
            assertThat(status.source()).isEqualTo(PROC_NULL);
            assertThat(status.count()).isZero();
            assertThat(world.irecv(buffer, PROC_NULL, 0).test()).isTrue();
            assertThat(world.mprobe(PROC_NULL, 0).recv(buffer).source()).isEqualTo(PROC_NULL);
            Payloads.check(buffer, 1);
        });
    }
}
